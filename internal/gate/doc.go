// Package gate decides which tools a caller sees and which calls may run. It is
// the only place that does, for every surface, and it does no I/O.
//
// A server's list becomes a [Shelf] under that server's policy. The shelves
// that a caller may reach become a [Catalog], which names the tools. A call
// passes an [Allowance] (in a turn), then [Catalog.Check], and leaves one
// [Attempt] in the audit log.
package gate
