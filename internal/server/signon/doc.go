// Package signon decides who may connect: users with a password of their own, and those for whom an OpenID Connect issuer or
// an LDAP server vouches. It logs and slows failed attempts.
//
// It imports access and the base layer. Start at Gate.
package signon
