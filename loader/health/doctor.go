package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/runner"
	"github.com/openclaw-go/openclaw/loader/internal/sandbox"
	"github.com/openclaw-go/openclaw/registry/signature"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// Report is all that the doctor found.
type Report struct {
	// OK is set when neither the host nor any enabled plugin has a problem.
	OK       bool                 `json:"ok"`
	Sandbox  sandbox.Capabilities `json:"sandbox"`
	Home     string               `json:"home"`
	Config   string               `json:"config"`
	Lock     string               `json:"lock"`
	StateDir string               `json:"stateDir,omitempty"`
	// Findings concern the host as a whole.
	Findings diag.List `json:"findings"`
	Plugins  []Plugin  `json:"plugins"`
}

// Examine looks at the machine, the config and every plugin, and goes on past any fault that it can.
func Examine(options config.Options) (*Report, error) {
	paths, err := config.Locate(options)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Sandbox: sandbox.Support(), Home: paths.Home, Config: paths.File, Lock: paths.LockFile,
		Findings: diag.List{}, Plugins: []Plugin{},
	}
	cfg, err := config.Load(options)
	if r.add(diag.Position{}, "unreadable", err); cfg != nil {
		r.examineHost(cfg)
		inv, err := Open(cfg)
		if r.add(diag.Position{}, "unreadable", err); inv != nil {
			r.Plugins = each(inv.set.All(), inv.examine)
			r.examineNames(inv.Config)
		}
	}
	r.OK = r.Findings.Err() == nil && !slices.ContainsFunc(r.Plugins, func(p Plugin) bool {
		return len(p.Problems) > 0 || p.State == runner.StateFailed
	})
	r.Findings.Sort()
	return r, nil
}

func (r *Report) add(at diag.Position, rule string, err error) {
	if findings, ok := errors.AsType[diag.List](err); ok {
		r.Findings = append(r.Findings, findings...)
	} else if err != nil {
		r.Findings = append(r.Findings, diag.Diagnostic{Position: at, Rule: rule, Message: err.Error()})
	}
}

func (r *Report) warn(at diag.Position, rule, message, fix string) {
	r.Findings = append(r.Findings, diag.Diagnostic{Position: at, Rule: rule, Severity: diag.Warning, Message: message, Fix: fix})
}

func (r *Report) examineHost(cfg *config.Config) {
	r.StateDir = cfg.StateDir
	if err := installed.CheckStateDir(cfg.StateDir); err != nil {
		r.add(cfg.Position("stateDir"), "state-dir", err)
	} else if r.Sandbox.Available {
		r.trySandbox(cfg)
	}
	if r.Sandbox.Available && sandbox.InMemory(cfg.StateDir) {
		r.Sandbox.Notes = append(r.Sandbox.Notes, "the state folder is in memory (tmpfs), where plugins' files escape their memory ceiling; limit its size, or set stateDir to a folder on a disk")
	}
	for i, rule := range cfg.Trust {
		_, err := signature.ReadPublicKey(rule.Key)
		r.add(cfg.Position("trust", strconv.Itoa(i), "key"), "trust-key", err)
	}
	expand := func(template config.Template, path ...string) {
		_, err := template.ExpandAt(cfg, path...)
		r.add(cfg.Position(path...), "unresolved-reference", err)
	}
	expand(cfg.Gateway.Token, "gateway", "token")
	operator, _ := cfg.Gateway.Token.BearerToken(cfg)
	_, err := cfg.CallerTokens(operator)
	r.add(diag.Position{}, "caller-token", err)
	for id, agent := range cfg.Agents {
		if agent.Model != nil {
			expand(agent.Model.APIKey, "agents", id, "model", "apiKey")
		}
	}
}

// trySandbox starts a confined process from where plugins are stored, and has it write where they keep state.
func (r *Report) trySandbox(cfg *config.Config) {
	programs, state := nearestFolder(filepath.Join(cfg.Home, "store")), nearestFolder(cfg.StateDir)
	if installed.CheckWritable(programs) != nil {
		programs = state // a home may be read-only once its plugins are installed
	}
	notes, err := sandbox.Try(programs, state)
	r.Sandbox.Notes = append(r.Sandbox.Notes, notes...)
	if errors.Is(err, sandbox.ErrNoExec) {
		r.add(diag.Position{}, "sandbox", fmt.Errorf("%s: %w; choose another home with --home", programs, sandbox.ErrNoExec))
	} else if err != nil {
		r.add(diag.Position{}, "sandbox", fmt.Errorf("no plugin can start, since a trial of the sandbox failed: %w", err))
	}
}

// nearestFolder is dir or, if that is yet to be made, the nearest folder above it.
func nearestFolder(dir string) string {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return nearestFolder(filepath.Dir(dir))
	}
	return dir
}

// tryOut starts a plugin with its settings, as a call would, and ends it. A failure of the plugin's own code is
// recorded, where the report finds it. The error is any other obstacle, with those that are known already.
func (inv *Inventory) tryOut(p *installed.Plugin, launch installed.Launch, known error) error {
	// A start hashes the executable, which is half of its cost. But a Node plugin's start would repair
	// changed files, and those are to be reported.
	if known != nil || launch.Manifest.RunsOnNode() {
		if err := errors.Join(known, p.VerifyExecutable()); err != nil {
			return err
		}
	}
	spec := p.Spec(launch, slog.New(slog.DiscardHandler))
	if spec.Manifest.MCP != nil {
		spec = spec.ForAgent(config.MainAgent)
	}
	instance, err := runner.Start(context.Background(), spec)
	if errors.Is(err, sandbox.ErrDigest) {
		return cmp.Or(p.VerifyExecutable(), err)
	}
	if p.NoteStart(inv.Config.Fingerprint(p.ID), err); err != nil {
		if p.FailedStart() == err.Error() {
			return nil
		}
		return err
	}
	instance.Close()
	reach, _ := launch.Manifest.Resolve(launch.Settings.Operator, launch.Settings.Effective)
	for _, granted := range reach.Files {
		if info, _ := os.Stat(granted.Path); granted.Access == schema.AccessWrite && info != nil && info.IsDir() {
			if refusal := installed.CheckWritable(granted.Path); refusal != nil {
				err = errors.Join(err, fmt.Errorf("the folder in its setting %s is not writable: %w", granted.Key, refusal))
			}
		}
	}
	return err
}

func (inv *Inventory) examine(p *installed.Plugin) Plugin {
	report := inv.report(p, installed.ToExamine)
	if p.Enabled && !report.Sandbox {
		report.warn("it runs without a sandbox, so its manifest does not limit what it can reach")
	}
	if len(report.Problems) > 0 && p.Guards() {
		report.warn("until it can run, what its hooks guard is blocked; to do without them, run `%s`", diag.Command("disable", p.ID))
	}
	if p.Enabled {
		report.Warnings = append(report.Warnings, installed.CappedHooks(inv.Config, p.Routing().Hooks)...)
	} else {
		for _, mistake := range p.Settings.Problems {
			report.warn("%s", mistake)
		}
	}
	return report
}

// examineNames finds the tools and channels that the config speaks of and no plugin has: most are misspelt.
func (r *Report) examineNames(cfg *config.Config) {
	var tools, channels []string
	for _, p := range r.Plugins {
		tools, channels = append(tools, p.Tools...), append(channels, p.Channels...)
	}
	checkTools := func(patterns []string, path ...string) {
		for i, pattern := range patterns {
			if !slices.ContainsFunc(tools, func(tool string) bool { return schema.MatchName(pattern, tool) }) {
				r.warn(cfg.Position(append(path, strconv.Itoa(i))...), "unknown-tool",
					fmt.Sprintf("%s has %q, which is no installed tool", strings.Join(path, "."), pattern), diag.Suggest(pattern, tools))
			}
		}
	}
	r.examineDisabledPatterns(cfg)
	checkTools(cfg.Tools.Enabled, "tools", "enabled")
	for id, agent := range cfg.Agents {
		checkTools(agent.Tools, "agents", id, "tools")
	}
	for name, caller := range cfg.Gateway.Callers {
		for i, id := range caller.Agents {
			if _, known := cfg.Agents[id]; !known {
				r.warn(cfg.Position("gateway", "callers", name, "agents", strconv.Itoa(i)), "unknown-agent",
					fmt.Sprintf("the caller %s has %q, which is no agent", name, id), diag.Suggest(id, slices.Sorted(maps.Keys(cfg.Agents))))
			}
		}
	}
	for id, channel := range cfg.Channels {
		if !slices.Contains(channels, id) {
			r.warn(cfg.Position("channels", id), "unknown-channel", fmt.Sprintf("no installed plugin has the channel %q", id), diag.Suggest(id, channels))
		}
		checkTools(channel.Tools, "channels", id, "tools")
	}
	for _, id := range channels {
		if len(cfg.Channels[id].AllowFrom) == 0 {
			r.warn(cfg.Position("channels", id), "no-senders", "nobody may send messages through the channel "+id,
				"run `"+diag.Command("config", "set", config.FormatKey([]string{"channels", id, "allowFrom"}), "SENDER")+"`")
		}
	}
	// Only what forbids a tool also matches its name without the prefix.
	for _, p := range r.Plugins {
		for _, name := range p.Tools {
			tools = append(tools, strings.TrimPrefix(name, p.Prefix))
		}
	}
	checkTools(cfg.Tools.Disabled, "tools", "disabled")
}

// examineDisabledPatterns finds the patterns under tools.disabled that match a required tool, which they leave on.
func (r *Report) examineDisabledPatterns(cfg *config.Config) {
	for i, pattern := range cfg.Tools.Disabled {
		for _, p := range r.Plugins {
			for _, tool := range p.Tools {
				matches := schema.MatchName(pattern, tool) || schema.MatchName(pattern, strings.TrimPrefix(tool, p.Prefix))
				if matches && !slices.Contains(p.DisabledTools, tool) {
					r.warn(cfg.Position("tools", "disabled", strconv.Itoa(i)), "required-tool",
						fmt.Sprintf("tools.disabled has %q, but %s is a required tool of %s and stays on", pattern, tool, p.ID),
						"to switch it off, list it by its name, or run `"+diag.Command("disable", p.ID)+"`")
				}
			}
		}
	}
}
