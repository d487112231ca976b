package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/publish"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/install"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// trustFlags are the consent that a command line gives beforehand.
type trustFlags struct{ yes, unsigned, signerChange, withdrawn, noSandbox bool }

func (f *trustFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "accept the signer on first use, and what the plugin can do; implies no other flag")
	cmd.Flags().BoolVar(&f.unsigned, "allow-unsigned", false, "accept a release without a signature")
	cmd.Flags().BoolVar(&f.signerChange, "allow-signer-change", false, "accept another signer than the one that the id is pinned to")
	cmd.Flags().BoolVar(&f.withdrawn, "allow-withdrawn", false, "accept a named version that its publisher has withdrawn")
	cmd.Flags().BoolVar(&f.noSandbox, "no-sandbox", false, "let the plugin run unconfined, able to do all that you can")
}

func (f trustFlags) permits() (p install.Permit) {
	for permit, given := range map[install.Permit]bool{
		install.Grants | install.GuardLess: f.yes, install.Unsigned: f.unsigned,
		install.SignerChange: f.signerChange, install.NoSandbox: f.noSandbox,
		install.Withdrawn: f.withdrawn,
	} {
		if given {
			p |= permit
		}
	}
	return p
}

// dialogue is an installer that talks to the user.
type dialogue struct {
	install.Installer
	app      *app
	progress *progress
	answers  *bufio.Reader
	// shown holds the changes that have been described in a question.
	shown map[*install.Change]bool
}

func (a *app) newDialogue(trust trustFlags) *dialogue {
	d := &dialogue{app: a, progress: a.newProgress(), shown: map[*install.Change]bool{}}
	d.Installer = install.Installer{
		Config: a.configOptions(),
		Allow:  trust.permits(),
		Build: func(ctx context.Context, dir, layout string) (registry.Reference, error) {
			return publish.Scratch(ctx, dir, layout, d.Warn)
		},
		Progress: d.progress,
		Warn:     func(text string) { a.notef("warning: %s", text) },
	}
	if isTerminal(a.stdin) {
		d.Ask, d.answers = d.ask, bufio.NewReader(a.stdin)
	}
	return d
}

// finish ends the progress display, and turns a refusal into what was asked and how to accept it.
func (d *dialogue) finish(err error) error {
	d.progress.Close()
	refusal, ok := errors.AsType[*install.Refusal](err)
	if !ok || refusal.Declined {
		return err
	}
	var secrets []string
	for _, c := range refusal.Changes {
		d.app.notef("%s", describeRequest(c))
		if c.New != nil {
			secrets = append(secrets, c.Manifest.Secrets...)
		}
	}
	return fmt.Errorf("%w; to accept, run:\n  %s", err, diag.Line(acceptingCommand(os.Args, refusal.Missing.Flags(), secrets)))
}

func (d *dialogue) ask(ctx context.Context, c *install.Change, question install.Permit) (bool, error) {
	if !d.shown[c] {
		d.shown[c] = true
		d.app.notef("%s", describeRequest(c))
	}
	var prompt string
	switch {
	case question == install.NoSandbox:
		prompt = fmt.Sprintf("Let %s run without a sandbox, able to do all that you can?", c.ID)
	case c.New == nil:
		prompt = fmt.Sprintf("Uninstall %s, and let through what it blocks?", c.ID)
	case question == install.GuardLess:
		prompt = fmt.Sprintf("Let %s check less than before?", c.ID)
	default:
		prompt = fmt.Sprintf("Accept %s %s?", c.ID, c.New.Version)
	}
	return d.app.confirm(ctx, d.answers, prompt), nil
}

// confirm asks a question on the terminal. Anything but a yes is a no.
func (a *app) confirm(ctx context.Context, answers *bufio.Reader, prompt string) bool {
	_, _ = fmt.Fprintf(a.stderr, "%s [y/N] ", diag.Line(prompt))

	// A read of a terminal cannot be cancelled, and Ctrl-C must still end the command.
	answer := make(chan string, 1)
	go func() {
		line, err := answers.ReadString('\n')
		if errors.Is(err, io.EOF) {
			a.notef("")
		}
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case text := <-answer:
		return text == "y" || text == "yes"
	case <-ctx.Done():
		a.notef("")
		return false
	}
}

// acceptingCommand is the command line with flags added, for a shell. It leaves out the value of a secret setting.
func acceptingCommand(args, flags, secrets []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		pair, joined := strings.CutPrefix(word, "--set=")
		key, value, isPair := strings.Cut(pair, "=")
		if isPair && (joined || i > 0 && words[i-1] == "--set") && (&schema.Manifest{Secrets: secrets}).HoldsSecret(strings.Split(key, ".")) &&
			!config.Template(value).IsReference() {
			words[i] = strings.TrimSuffix(word, pair) + key + "=SECRET"
		}
	}
	end := slices.Index(words, "--")
	if end < 0 {
		end = len(words)
	}
	return diag.ShellLine(slices.Insert(words, end, flags...)...)
}

// fetchToRun takes a reference of any kind into the store, verified and agreed to, and installs nothing.
func (a *app) fetchToRun(ctx context.Context, ref string, trust trustFlags) (*install.Trial, error) {
	d := a.newDialogue(trust)
	trial, err := d.Try(ctx, ref)
	if err := d.finish(err); err != nil {
		return nil, err
	}
	if trial.NoSandbox != "" {
		a.notef("%s runs without a sandbox: %s", trial.ID, trial.NoSandbox)
	}
	return trial, nil
}
