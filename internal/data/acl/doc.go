// Package acl has roles, privileges and access control lists as PostgreSQL defines them, and the form in which they are stored.
//
// It imports catalog and the base layer. Start at Record.
package acl
