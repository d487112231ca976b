package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// app is what every command shares: the standard streams and the global flags.
type app struct {
	stdin, stdout, stderr *os.File
	home, configFile      string
	json                  bool
	// settingFlags outrank the config keys that they are listed under.
	settingFlags map[string]*pflag.Flag
}

// jsonFlag gives a reporting command its --json flag.
func (a *app) jsonFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return cmd
}

// printJSON writes a result to standard output.
func (a *app) printJSON(result any) error {
	out := json.NewEncoder(a.stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(result)
}

// printf writes a line of result. It disarms terminal escapes but keeps newlines,
// so pass a stranger's text through diag.Line where it must stay on one line.
func (a *app) printf(format string, args ...any) { writeLine(a.stdout, format, args...) }

// notef is printf for progress, warnings and errors.
func (a *app) notef(format string, args ...any) { writeLine(a.stderr, format, args...) }

func writeLine(to *os.File, format string, args ...any) {
	_, _ = fmt.Fprintln(to, diag.Text(fmt.Sprintf(format, args...)))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// parentCommand groups subcommands. Cobra alone would answer an unknown one with help and exit 0.
func parentCommand(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("%s needs a subcommand", name) },
	}
	cmd.AddCommand(subcommands...)
	return cmd
}
