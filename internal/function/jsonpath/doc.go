// Package jsonpath reads and evaluates the SQL/JSON path language.
//
// It imports only the foundations. Start at Parse.
package jsonpath
