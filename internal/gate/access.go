package gate

import (
	"slices"

	"github.com/vocerod/vocerod/internal/config"
	"github.com/vocerod/vocerod/messages"
)

// Reaches reports whether a caller may use a server at all.
func Reaches(caller messages.Caller, server config.Server) bool {
	ownCredential := server.Credential == config.CallerCredential
	if ownCredential && caller.Token == "" {
		return false
	}
	var access config.Access
	if server.Access != nil {
		access = *server.Access
	}
	if access.Tenants != nil && !slices.Contains(access.Tenants, caller.Tenant) {
		return false
	}
	return slices.ContainsFunc(caller.Roles, func(role messages.Role) bool {
		if access.Roles != nil {
			return slices.Contains(access.Roles, role)
		}
		// The public gets to use the operator's credentials only by name.
		return ownCredential || role != messages.RoleUser
	})
}

// OpenToUsers reports whether any caller with the role user can reach a server.
func OpenToUsers(server config.Server) bool {
	user := messages.Caller{Roles: []messages.Role{messages.RoleUser}, Token: "any"}
	if access := server.Access; access != nil && len(access.Tenants) > 0 {
		user.Tenant = access.Tenants[0]
	}
	return Reaches(user, server)
}
