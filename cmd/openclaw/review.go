package main

import (
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/review"
	"github.com/openclaw-go/openclaw/schema/diag"
)

func (a *app) reviewCommand() *cobra.Command {
	var base string
	var failOn []string
	var fix, all bool
	format, options := diag.FormatText, review.Options{Config: a.loadConfig}
	cmd := a.jsonFlag(&cobra.Command{
		Use:   "review (--base GITREF [PATH...] | OLD NEW)",
		Short: "Say what a change means for callers, and what a plugin can now do",
		Long: "Compare the working tree with the commit at which it left GITREF, or compare two manifests, folders,\n" +
			"registry references, locks or configs. Nothing under review is built or run.\n\n" +
			"It exits 1 for an invalid file, a version bump that is too small, or a lock that cannot be verified.",
		Example: "  openclaw review --base origin/main manifests\n" +
			"  openclaw review ghcr.io/acme/plugins/github:1.2.0 ./github --fail-on permission",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			for _, name := range failOn {
				if !slices.Contains(diag.Classes(), diag.Class(name)) {
					return usagef("--fail-on takes permission, breaking, addition, code or cosmetic, not %q", name)
				}
				options.FailOn = append(options.FailOn, diag.Class(name))
			}
			if fix {
				options.Fix = func(note string) { a.notef("%s", diag.Line(note)) }
			}
			var report diag.Report
			switch {
			case fix && base == "":
				return usagef("--fix needs --base, such as origin/main")
			case base != "":
				report, err = review.Since(cmd.Context(), base, args, options)
			case cmd.Flags().Changed("base"):
				return usagef("--base is empty; give it a branch or a commit, such as origin/main")
			case len(args) == 2:
				report, err = review.Between(cmd.Context(), args[0], args[1], options)
			default:
				return usagef("give --base GITREF, or the two things to compare")
			}
			if err != nil {
				return err
			}
			report.Fold = isTerminal(a.stdout) && !all
			return a.printReport(report, format)
		},
	})
	cmd.Flags().StringVar(&base, "base", "", "the git `ref` that this change will be merged into")
	cmd.Flags().StringSliceVar(&failOn, "fail-on", nil, "also exit 1 for these `classes` of change: permission, breaking, addition, code, cosmetic")
	cmd.Flags().BoolVar(&fix, "fix", false, "write the versions that the changes need into the manifests")
	cmd.Flags().BoolVar(&all, "all", false, "on a terminal, list the cosmetic changes too")
	cmd.Flags().BoolVar(&options.Offline, "offline", false, "do not check a changed lock against its registries, or fetch Go modules")
	policyFlag(cmd, &options.PolicyFile)
	cmd.Flags().Var(&format, "format", "text, json, markdown, github, gitlab or sarif")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

// printReport prints findings, and fails the command if one is an error.
func (a *app) printReport(report diag.Report, format diag.Format) error {
	if a.json {
		format = diag.FormatJSON
	}
	report.Colour = showsColour(a.stdout)
	if err := report.Write(a.stdout, format); err != nil || report.OK() {
		return err
	}
	return errReported
}

// showsColour heeds https://no-color.org. Of the consoles of Windows, only its Terminal reads escapes unasked.
func showsColour(f *os.File) bool {
	return isTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" &&
		(runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}
