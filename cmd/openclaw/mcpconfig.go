package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openclaw-go/openclaw/loader/config"
)

// printMCPConfig spells out every path: a client starts us in another folder, with little of this environment.
func (a *app) printMCPConfig(flags sessionFlags) error {
	program, err := ownPath()
	if err != nil {
		return err
	}
	paths, err := config.Locate(a.configOptions())
	if err != nil {
		return err
	}
	args := []string{"mcp", "--home", paths.Home}
	if paths.File != filepath.Join(paths.Home, "openclaw.yaml") || a.configFile != "" {
		args = append(args, "--config", paths.File)
	}
	if flags.agent != config.MainAgent {
		args = append(args, "--agent", flags.agent)
	}
	if flags.workspace != "" {
		workspace, err := filepath.Abs(flags.workspace)
		if err != nil {
			return err
		}
		args = append(args, "--workspace", workspace)
	}
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	return a.printJSON(mcpServers(server{program, args}))
}

func mcpServers[T any](server T) map[string]map[string]T {
	return map[string]map[string]T{"mcpServers": {"openclaw": server}}
}

// printCallerConfig gives the entry for a client of serve. It names a variable for the token, and never prints that.
func (a *app) printCallerConfig(name, agent string) error {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	caller, known := cfg.Gateway.Callers[name]
	if !known {
		return fmt.Errorf("there is no caller %q under gateway.callers in %s", name, cfg.File)
	}
	if agent = cmp.Or(agent, caller.DefaultAgent(), config.MainAgent); !slices.Contains(caller.Agents, agent) {
		return fmt.Errorf("gateway.callers.%s.agents does not have the agent %s", name, agent)
	}
	host, port, _ := net.SplitHostPort(cfg.Gateway.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	token := "${OPENCLAW_TOKEN}"
	if written := string(caller.Token); caller.Token.IsReference() && !strings.Contains(written, ":") {
		token = written
	}
	a.notef("Give the client the token of %s as %s. On another machine, use the URL of your TLS proxy.", name, token)
	type server struct {
		Type    string            `json:"type"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
	}
	return a.printJSON(mcpServers(server{
		"http", "http://" + net.JoinHostPort(host, port) + "/mcp?agent=" + agent,
		map[string]string{"Authorization": "Bearer " + token},
	}))
}

// ownPath prefers the path that we were run by, since a package manager's link outlasts the version behind it.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath(os.Args[0]); err == nil {
		if target, _ := filepath.EvalSymlinks(link); target == program {
			return filepath.Abs(link)
		}
	}
	return program, nil
}
