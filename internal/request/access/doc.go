// Package access decides what a role may do, from the configuration and from the grants in the catalog.
//
// It imports acl, plan and what lies below them. Start at Rights.
package access
