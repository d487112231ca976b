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
//	<!-- needs: VARIABLE -->  stands alone: its section is only parsed, unless a script of .ci/checks has set that
//
// A Go block must be a file, which a command of the page then compiles. In the README and the guides, the
// commands must print each line of every text or console block.
func TestDocs(t *testing.T) {
	for _, page := range manualPages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			checkLinks(t, page)
			if runtime.GOOS != "windows" {
				t.Parallel()
				followPage(t, page, "OPENCLAW_TEST_POSTGRES")
			}
		})
	}
}

func manualPages() (pages []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		found, _ := filepath.Glob(filepath.Join(checkout, pattern))
		pages = append(pages, found...)
	}
	return pages
}

func readPage(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	noError(t, err)
	return string(text)
}

func checkLinks(t *testing.T, page string) {
	for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose(readPage(t, page)), -1) {
		target := page
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("broken link: %v", err)
		} else if link[2] != "" && !slices.Contains(anchors(readPage(t, target)), link[2]) {
			t.Errorf("broken link: %s has no heading #%s", target, link[2])
		}
	}
}

// prose is a page without its blocks and hidden commands.
func prose(text string) string { return docStep.ReplaceAllString(text, "") }

// anchors gives the names under which GitHub links to a page's headings.
func anchors(text string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose(text), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

// pageSteps gives the script of a page, and the output that the page shows. env has the variables that sections may need.
func pageSteps(t *testing.T, text string, env map[string]string) (script, shown string) {
	for section := range strings.SplitSeq(text, "\n## ") {
		need := regexp.MustCompile(`(?m)^<!-- needs: (\w+) -->$`).FindStringSubmatch(section)
		skipped := need != nil && env[need[1]] == ""
		if skipped {
			t.Logf("a section is left to .ci/full, which sets %s", need[1])
		}
		for _, step := range docStep.FindAllStringSubmatch(section, -1) {
			switch hidden, directive, argument, language, body := step[1], step[2], step[3], step[4], step[5]; {
			case directive == "not run" || skipped && language == "sh":
				parseCommands(t, body)
			case skipped:
			case hidden != "":
				script += hidden + "\n"
			case directive == "file":
				script += fmt.Sprintf("mkdir -p \"$(dirname %s)\"\ncat > %[1]s <<'END-OF-FILE'\n%sEND-OF-FILE\n", argument, body)
			case language == "sh":
				script += body
			case language == "text" || language == "console":
				shown += body
			case language == "go":
				t.Errorf("nothing compiles this block:\n%s", body)
			}
		}
	}
	return script, shown
}

// checkOutput looks for each line that a page shows, but for what the reader types. Three dots stand for any text,
// as do a fingerprint and the folders that the guides use as examples.
func checkOutput(t *testing.T, shown, printed string) {
	varies := regexp.MustCompile(`\.\.\.|sha256:\w+|/home/you|/srv/team`)
	for line := range strings.SplitSeq(shown, "\n") {
		if strings.HasPrefix(line, "$ ") || strings.Contains(line, "[y/N]") {
			continue
		}
		parts := varies.Split(line, -1)
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(part)
		}
		if !regexp.MustCompile(strings.Join(parts, ".*")).MatchString(printed) {
			t.Errorf("no command printed %q", line)
		}
	}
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

// followPage runs the commands of a page, and passes them the named variables of this process.
func followPage(t *testing.T, page string, variables ...string) {
	env := map[string]string{}
	for _, name := range variables {
		env[name] = os.Getenv(name)
	}
	script, shown := pageSteps(t, readPage(t, page), env)
	if script == "" {
		return
	}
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
		"EMAIL=you@example.com", "GIT_AUTHOR_NAME=you", "GIT_COMMITTER_NAME=you",
	}, goEnv...)
	for name, value := range env {
		reader.Env = append(reader.Env, name+"="+value)
	}
	out, err := reader.CombinedOutput()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s", out[max(len(out)-4000, 0):])
		}
	})
	noError(t, err)
	if filepath.Base(page) == "README.md" || filepath.Base(filepath.Dir(page)) == "guides" {
		checkOutput(t, strings.ReplaceAll(shown, "ghcr.io", "...ghcr-io"), string(out))
	}
}
