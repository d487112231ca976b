package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/registry/registrytest"

	"go.yaml.in/yaml/v3"
)

func TestRemotes(t *testing.T) {
	for remote, want := range map[string]string{
		"git@github.com:Acme/Plugins.git":             "https://github.com/Acme/Plugins",
		"https://me:hunter2@gitlab.com/a/b/c.git/":    "https://gitlab.com/a/b/c",
		"ssh://git@git.acme.example:2222/team/x.git":  "https://git.acme.example/team/x",
		"https://git.acme.example:8443/team/x?token=": "https://git.acme.example:8443/team/x",
		`https://github.com/a/b"$(id)`:                "",
		"work-alias:acme/plugins":                     "",
		"/srv/git/plugins.git":                        "",
		"":                                            "",
	} {
		if got := parseRemote(remote).url(); got != want {
			t.Errorf("%s: got %q", remote, got)
		}
	}
}

// repository makes a git repository with these files, and moves the test into it.
func repository(t *testing.T, remote string, files map[string]string) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Chdir(t.TempDir())
	for _, args := range [][]string{{"init", "-q"}, {"remote", "add", "origin", remote}} {
		if out, err := exec.Command(registrytest.Need(t, "git"), args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func create(t *testing.T, options Options) *Result {
	t.Helper()
	result, err := Create(options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestInitFillsInWhatGitKnows(t *testing.T) {
	for remote, c := range map[string]struct{ source, file, registry string }{
		"git@github.com:Acme/Plugins.git": {"https://github.com/Acme/Plugins", ".github/workflows/publish-plugins.yml", "ghcr.io/acme/plugins"},
		"https://gitlab.com/Acme/a/b.git": {"https://gitlab.com/Acme/a/b", gitlabFile, "registry.gitlab.com/acme/a/b"},
		"git@git.acme.example:team/x":     {"https://git.acme.example/team/x", ".github/workflows/publish-plugins.yml", ""},
	} {
		repository(t, remote, nil)
		result := create(t, Options{Dir: "plugins/greeter", Commit: strings.Repeat("1", 40)})
		pipeline := read(t, c.file)
		if !strings.Contains(read(t, "plugins/greeter/plugin.cue"), `"`+c.source+`"`) ||
			!strings.Contains(pipeline, `OPENCLAW_REGISTRY: "`+c.registry+`"`) {
			t.Errorf("%s: the source or the registry is not filled in", remote)
		}
		asks := func(step string) bool { return strings.Contains(step, "set OPENCLAW_REGISTRY") }
		if slices.ContainsFunc(result.ToSet, asks) != (c.registry == "") {
			t.Errorf("%s: left to set: %q", remote, result.ToSet)
		}
		for _, step := range result.ToSet {
			if !strings.Contains(pipeline, step) {
				t.Errorf("%s: the pipeline cannot fail with %q", remote, step)
			}
		}
		if second := create(t, Options{Dir: "plugins/second"}); second.ToSet != nil {
			t.Errorf("%s: a second plugin wrote %q", remote, second.Files)
		}
	}
}

func TestAGitLabPipelineIsNotOverwritten(t *testing.T) {
	repository(t, "https://git.acme.example/x", map[string]string{gitlabFile: "ours: {script: [make]}\n"})
	result := create(t, Options{Dir: "greeter", CI: GitLab})
	if read(t, gitlabFile) != "ours: {script: [make]}\n" || !exists(gitlabInclude) || !strings.Contains(result.ToSet[0], "include:") {
		t.Errorf("got %+v", result)
	}
}

func TestGitIgnoresSigningKeys(t *testing.T) {
	ours := read(t, "../../../../.gitignore")
	for ignored, want := range map[string]string{
		"/bin": "/bin\n# Signing keys.\n*.key\n", "/bin\r\n": "/bin\r\n# Signing keys.\r\n*.key\r\n", ours: ours,
	} {
		repository(t, "x", map[string]string{"go.mod": "module example.com/x\n", ".gitignore": ignored})
		create(t, Options{Dir: filepath.Join("tools", "greeter")})
		if err := exec.Command("git", "check-ignore", "-q", "release.key").Run(); err != nil || read(t, ".gitignore") != want {
			t.Errorf("got %q, %v", read(t, ".gitignore"), err)
		}
	}
}

func TestNoJobThatRunsTestsHasASecret(t *testing.T) {
	for _, name := range []string{"review", "publish"} {
		var workflow struct {
			Permissions yaml.Node
			Jobs        map[string]struct{ Permissions, Steps yaml.Node }
		}
		if err := yaml.Unmarshal(newPipeline(GitHub, "", origin{}).render(name), &workflow); err != nil {
			t.Fatal(err)
		}
		tested := false
		for id, job := range workflow.Jobs {
			steps, _ := yaml.Marshal(job.Steps)
			if !strings.Contains(string(steps), "npm test") {
				continue
			}
			tested = true
			own, _ := yaml.Marshal(job.Permissions.Content)
			shared, _ := yaml.Marshal(workflow.Permissions.Content)
			if strings.Contains(string(steps), "secrets.") || strings.Contains(string(own)+string(shared), "write") {
				t.Errorf("%s: the job %s runs tests, and has a secret or may write", name, id)
			}
		}
		if !tested {
			t.Errorf("%s runs no tests", name)
		}
	}
}
