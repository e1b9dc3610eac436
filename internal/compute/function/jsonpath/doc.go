// Package jsonpath evaluates the SQL/JSON path language, which package types reads and writes.
//
// It imports only the base layer and package template. Start at Query.
package jsonpath
