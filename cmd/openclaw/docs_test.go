package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema/diag"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite docs/cli.md")

func TestCLIReferenceIsCurrent(t *testing.T) {
	root := new(app).rootCommand()
	root.InitDefaultCompletionCmd()
	var page strings.Builder
	page.WriteString("# Command reference\n\n<!-- Generated: go test ./cmd/openclaw -run CLIReference -update-docs -->\n\n" +
		"Results go to standard output; progress and logs to standard error. Exit 0 is success, 1 a failure or a finding, 2 wrong usage.\n" +
		"Every command takes:\n\n```text\n" + root.PersistentFlags().FlagUsages() + "```\n")
	for _, cmd := range root.Commands() {
		describeCommand(&page, cmd)
	}
	file := filepath.Join(checkout, "docs", "cli.md")
	if *updateDocs {
		noError(t, os.WriteFile(file, []byte(page.String()), 0o644))
	}
	if current, _ := os.ReadFile(file); string(current) != page.String() {
		t.Error("docs/cli.md is out of date; run: go test ./cmd/openclaw -run CLIReference -update-docs")
	}
}

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	switch {
	case cmd.Hidden:
	case cmd.Name() == "completion":
		page.WriteString("\n## completion\n\n`openclaw completion bash|zsh|fish|powershell` prints a completion script; its `--help` says where to put it.\n")
	case cmd.HasSubCommands():
		for _, sub := range cmd.Commands() {
			describeCommand(page, sub)
		}
	default:
		parts := []string{cmd.UseLine(), cmd.Long, cmd.LocalFlags().FlagUsages(), cmd.Example}
		if cmd.Example != "" {
			parts[3] = "Examples:\n" + cmd.Example
		}
		fmt.Fprintf(page, "\n## %s\n\n%s.\n\n```text", strings.TrimPrefix(cmd.CommandPath(), "openclaw "), cmd.Short)
		for _, part := range parts {
			if part != "" {
				page.WriteString("\n" + strings.TrimRight(part, "\n") + "\n")
			}
		}
		page.WriteString("```\n")
	}
}

// docStep matches a fenced block with the comment before it, or a hidden command.
var docStep = regexp.MustCompile("(?ms)^<!-- hidden: (.*?) -->$|(?:^<!-- (file|not run): ([^\n]*) -->\n)?^```(\\w*)\n(.*?)^```$")

// TestDocs follows each page as a reader would, in a folder and a home of its own. It runs every sh block,
// with ghcr.io and registry.internal replaced by a local registry. A comment before a block changes that:
//
//	<!-- file: PATH -->       the block is saved as PATH
//	<!-- not run: REASON -->  its openclaw commands are only parsed
//	<!-- hidden: COMMAND -->  stands alone, for set-up that the reader need not see
//	<!-- needs: VARIABLE -->  stands alone: the page is followed only if that is set, by a script of .ci/checks
//
// A Go block must be a file, which a command of the page then compiles.
func TestDocs(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	nested, _ := filepath.Glob(filepath.Join(checkout, "docs", "*", "*.md"))
	for _, page := range slices.Concat(pages, nested, []string{filepath.Join(checkout, "README.md")}) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			noError(t, err)
			checkLinks(t, page, string(text))
			if script := pageScript(t, string(text)); script != "" && runtime.GOOS != "windows" {
				t.Parallel()
				followPage(t, neededVariables(t, string(text))+script)
			}
		})
	}
}

// neededVariables gives the lines that set what a page needs, or skips it.
func neededVariables(t *testing.T, text string) (script string) {
	for _, need := range regexp.MustCompile(`(?m)^<!-- needs: (\w+) -->$`).FindAllStringSubmatch(text, -1) {
		value := os.Getenv(need[1])
		if value == "" {
			t.Skipf("%s is not set; .ci/full follows this page", need[1])
		}
		script += diag.ShellLine("export", need[1]+"="+value) + "\n"
	}
	return script
}

func checkLinks(t *testing.T, page, text string) {
	for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(text, -1) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
			t.Errorf("broken link: %v", err)
		}
	}
}

func pageScript(t *testing.T, text string) (script string) {
	for _, step := range docStep.FindAllStringSubmatch(text, -1) {
		switch hidden, directive, argument, language, body := step[1], step[2], step[3], step[4], step[5]; {
		case hidden != "":
			script += hidden + "\n"
		case directive == "file":
			script += fmt.Sprintf("mkdir -p \"$(dirname %s)\"\ncat > %[1]s <<'END-OF-FILE'\n%sEND-OF-FILE\n", argument, body)
		case directive == "not run":
			parseCommands(t, body)
		case language == "sh":
			script += body
		case language == "go":
			t.Errorf("nothing compiles this block:\n%s", body)
		}
	}
	return script
}

func parseCommands(t *testing.T, block string) {
	for _, line := range regexp.MustCompile(`(?m)(?:^|\| )openclaw ([^#|<>&\n]*)`).FindAllStringSubmatch(block, -1) {
		cmd, rest, err := new(app).rootCommand().Find(regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\S)+`).FindAllString(line[1], -1))
		if err == nil {
			if err = cmd.ParseFlags(rest); err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
		}
		if err != nil {
			t.Errorf("%s: %v", line[0], err)
		}
	}
}

func followPage(t *testing.T, script string) {
	if hosts := regexp.MustCompile(`ghcr\.io|registry\.internal`); hosts.MatchString(script) {
		local := strings.Replace(registrytest.Docker(t).Host, "127.0.0.1", "localhost", 1) // oras takes plain HTTP by that name alone
		script = hosts.ReplaceAllStringFunc(script, func(host string) string { return local + "/" + strings.ReplaceAll(host, ".", "-") })
	}
	// Five cross-builds for each publish would take minutes.
	script = regexp.MustCompile(`(?m)^openclaw (catalog )?publish .*`).ReplaceAllStringFunc(script, func(line string) string {
		if strings.Contains(line, "--platform") || strings.Contains(line, "--binary") {
			return line
		}
		return strings.Replace(line, "publish", "publish --platform "+registry.ThisPlatform(), 1)
	})
	for _, program := range regexp.MustCompile(`(?m)^(crane|oras|cosign|curl|git|node) `).FindAllStringSubmatch(script, -1) {
		registrytest.Need(t, program[1])
	}
	dir, user := t.TempDir(), t.TempDir()
	script = strings.ReplaceAll(script, " ./manifests", ` "$CHECKOUT"/manifests`)
	reader := exec.Command("bash", "-exo", "pipefail", "-c", script)
	reader.Dir = dir
	reader.Env = append([]string{
		"PATH=" + filepath.Dir(binary) + string(os.PathListSeparator) + os.Getenv("PATH"), "HOME=" + user,
		"OPENCLAW_PLUGINS_HOME=" + filepath.Join(user, "home"), "CHECKOUT=" + checkout,
	}, goEnv...)
	if out, err := reader.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out[max(len(out)-3000, 0):])
	}
}
