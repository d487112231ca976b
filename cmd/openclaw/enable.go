package main

import (
	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/install"
)

func (a *app) enableCommand() *cobra.Command {
	return a.toggleCommand("enable", "Switch a plugin or an optional tool on", true)
}

func (a *app) disableCommand() *cobra.Command {
	return a.toggleCommand("disable", "Switch a plugin or an optional tool off", false)
}

func (a *app) toggleCommand(verb, short string, on bool) *cobra.Command {
	request := install.Toggle{On: on}
	cmd := &cobra.Command{
		Use:               verb + " ID|TOOL...",
		Short:             short,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSwitches,
		RunE: func(cmd *cobra.Command, names []string) error {
			cfg, err := a.loadConfigToRepair()
			if err != nil {
				return err
			}
			request.Names = names
			outcomes, err := request.Apply(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(outcomes)
			}
			for _, o := range outcomes {
				if o.Changed {
					a.printf("%sd %s %s", verb, o.Kind, o.Name)
				} else {
					a.printf("%s %s is already %sd", o.Kind, o.Name, verb)
				}
				if o.Note != "" {
					a.notef("%s: %s", o.Name, o.Note)
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&request.ToolsOnly, "tool", false, "take the name as a tool's, where a plugin has the same name")
	return a.jsonFlag(cmd)
}
