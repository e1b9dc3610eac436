// Package advice designs Reflections. It reads a query's plan, lists the designs that might serve each part of it, and merges
// designs so that one serves several queries. Whether a design does serve a query is for the optimizer to say.
//
// It imports the optimizer, explain, plan and the layers below them. Start at Needs, and then Design.
package advice
