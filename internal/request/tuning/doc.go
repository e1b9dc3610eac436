// Package tuning chooses the Reflections that would save a workload most. It shows them as advice, or makes and drops them
// within a budget.
//
// It imports query, reflection, advice and what lies below them. Start at Tuner.Round, or at Tuner.Advise.
package tuning
