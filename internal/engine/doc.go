// Package engine holds a connection's state and takes each statement through the stages: bind,
// optimize, run.
//
// An Engine serves one catalog to many Sessions. A statement is prepared, bound to a Portal, and
// executed; Session.Run does all three for a simple query. Statements other than queries are listed
// by defineChange and defineCommand.
//
// It may import every package but wire, web and cmd. Start at Session.
package engine
