package main

import "github.com/spf13/cobra"

func importCommand() *cobra.Command { return &cobra.Command{Use: "import", Hidden: true} }
func demoCommand() *cobra.Command   { return &cobra.Command{Use: "demo", Hidden: true} }
