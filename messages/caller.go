package messages

import (
	"fmt"
	"slices"
	"strings"
)

// A Role is a named set of permissions.
type Role string

// The roles. Callers from login or a JWT have RoleUser.
const (
	RoleUser           Role = "user"
	RoleServiceAccount Role = "service-account"
	RoleViewer         Role = "viewer"
	RoleDeveloper      Role = "developer"
	RoleAdmin          Role = "admin"
)

// Roles lists every role.
var Roles = []Role{RoleUser, RoleServiceAccount, RoleViewer, RoleDeveloper, RoleAdmin}

// A Permission is something that a role may do.
type Permission uint8

// The permissions.
const (
	MayConverse   Permission = 1 << iota // hold conversations and call tools
	MayReadStatus                        // see actors, servers and metrics
	MayOperate                           // start and stop servers, call through them
	MayAdminister                        // reload, and act on others' conversations
	MayVouch                             // log a caller in on their behalf
)

var permissions = map[Role]Permission{
	RoleUser:           MayConverse,
	RoleServiceAccount: MayConverse | MayVouch,
	RoleViewer:         MayReadStatus,
	RoleDeveloper:      MayConverse | MayReadStatus | MayOperate,
	RoleAdmin:          MayConverse | MayReadStatus | MayOperate | MayAdminister | MayVouch,
}

// RolesThat returns the roles that grant p.
func RolesThat(p Permission) []Role {
	return slices.DeleteFunc(slices.Clone(Roles), func(r Role) bool { return permissions[r]&p == 0 })
}

// A Source is how a principal proved who it is.
type Source string

// The sources.
const (
	SourceKey   Source = "key"
	SourceJWT   Source = "jwt"
	SourceLogin Source = "login"
	SourceStdio Source = "stdio"
)

// A Principal is an identity. Equal ids from different sources or tenants are
// different principals.
type Principal struct {
	Source Source `json:"source"`
	Tenant string `json:"tenant,omitempty"`
	ID     string `json:"id"`
}

// Key returns text that no other principal has. Its digests are stored, so a
// change to it needs a migration.
func (p Principal) Key() string { return fmt.Sprintf("%s %q %q", p.Source, p.Tenant, p.ID) }

// A Caller is a principal, with what it may do and what it holds.
type Caller struct {
	Principal
	Name  string `json:"name,omitempty"`
	Roles []Role `json:"roles"`
	// Token is the caller's own credential from login. It goes only to servers
	// configured with `credential: caller`.
	Token Secret `json:"-"`
}

// May reports whether any of the caller's roles grants p.
func (c Caller) May(p Permission) bool {
	return slices.ContainsFunc(c.Roles, func(r Role) bool { return permissions[r]&p != 0 })
}

// A Secret is a string that prints and marshals as a placeholder.
type Secret string

const redacted = "[redacted]"

// Reveal returns the secret itself.
func (s Secret) Reveal() string { return string(s) }

// ShortestSecret is the length below which one is a placeholder: it protects
// nothing, and would be struck from innocent words.
const ShortestSecret = 5

// StrikeFrom hides the secret in text that an upstream wrote.
func (s Secret) StrikeFrom(text string) string {
	if len(s) < ShortestSecret {
		return text
	}
	return strings.ReplaceAll(text, string(s), redacted)
}

func (Secret) String() string { return redacted }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return redacted }

// MarshalText hides the secret from encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
