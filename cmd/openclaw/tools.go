package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) toolsCommand() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "List the tools that an agent can call",
		Long: `List the tools that an agent can call. This starts their plugins, since a plugin can offer each
session different tools. If a declared tool is absent, standard error says why.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := a.hostOptions(flags)
			if err != nil {
				return err
			}
			return inSession(options, flags, func(session *loader.Session) error {
				tools, err := session.DeclaredTools(cmd.Context())
				if err != nil {
					return err
				}
				return a.printTools(tools)
			})
		},
	}
	flags.register(cmd)
	return a.jsonFlag(cmd)
}

func (a *app) printTools(declared []loader.Tool) error {
	if len(declared) == 0 {
		a.notef("No plugin with tools is installed. Add one with: %s", diag.Command("install", "REF"))
	}
	tools := slices.DeleteFunc(slices.Clone(declared), func(tool loader.Tool) bool { return tool.Absent != "" })
	defer func() {
		for _, tool := range declared {
			if tool.Absent != "" {
				a.notef("%s is absent: %s", tool.Name, tool.Absent)
			}
		}
	}()
	if a.json {
		return a.printJSON(tools)
	}
	nameWidth, pluginWidth := 0, 0
	for _, tool := range tools {
		nameWidth, pluginWidth = max(nameWidth, len(tool.Name)), max(pluginWidth, len(tool.Plugin))
	}
	for _, tool := range tools {
		summary, _, _ := strings.Cut(tool.Description, "\n")
		a.printf("%-*s  %-*s  %s", nameWidth, tool.Name, pluginWidth, tool.Plugin, diag.Line(summary))
	}
	return nil
}
