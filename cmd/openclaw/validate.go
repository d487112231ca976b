package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) validateCommand() *cobra.Command {
	var policyFile string
	format := diag.FormatText
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check manifests, and report every error with its position",
		Long: "Check manifest files, and every plugin.cue and plugin.json in and below the folders given\n" +
			"(default: the current one). No plugin code runs, and nothing is fetched.",
		Example: "  openclaw validate ./my-plugin\n  openclaw validate manifests --format github",
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			return a.validate(paths, policyFile, format)
		},
	})
	policyFlag(cmd, &policyFile)
	cmd.Flags().Var(&format, "format", "text, json, markdown, github, gitlab or sarif")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func policyFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "policy", "", "refuse manifests that exceed the policy in this YAML `file`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// An unset variable in a CI script must not switch the check off.
		if cmd.Flags().Changed("policy") && *file == "" {
			return usagef("--policy is empty; give it a YAML file")
		}
		return nil
	}
}

func (a *app) validate(paths []string, policyFile string, format diag.Format) error {
	var checks []func(*schema.Source) diag.List
	if policyFile != "" {
		policy, err := config.LoadPolicy(policyFile)
		if err != nil {
			return err
		}
		checks = append(checks, func(s *schema.Source) diag.List { return policy.CheckManifest(s.Manifest, s.Position) })
	}
	files, err := schema.Find(paths...)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%w in or below %s; start a plugin with: openclaw init DIR", schema.ErrNoManifest, strings.Join(paths, ", "))
	}
	report := diag.Report{Findings: schema.Validate(files, checks...)}
	report.Verdict = fmt.Sprintf("Checked %s: %s.", counted(len(files), "manifest"), counted(len(report.Findings), "problem"))
	if len(report.Findings) == 0 {
		report.Verdict = fmt.Sprintf("Checked %s: valid.", counted(len(files), "manifest"))
	}
	return a.printReport(report, format)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func (a *app) schemaCommand() *cobra.Command {
	var asCUE bool
	cmd := &cobra.Command{
		Use:     "schema",
		Short:   "Print the manifest format as JSON Schema, for editors",
		Example: "  openclaw schema > plugin.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text := schema.JSONSchema()
			if asCUE {
				text = schema.Definition()
			}
			_, err := a.stdout.Write(text)
			return err
		},
	}
	cmd.Flags().BoolVar(&asCUE, "cue", false, "print the CUE definition, #Manifest, from which the JSON Schema is generated")
	cmd.Flags().Bool("json", false, "print JSON Schema, as is the default")
	cmd.MarkFlagsMutuallyExclusive("json", "cue")
	return cmd
}
