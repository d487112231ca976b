package main

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// A ciRun stands in for a CI service: it runs a pipeline's shell steps as they are written, each job in
// a folder and a home of its own, and does for the other steps what their documentation says.
type ciRun struct {
	t     *testing.T
	forge *forge
	// branch is the one that was pushed. Any but main has a pull request.
	branch  string
	secrets map[string]string

	log       strings.Builder
	artifacts string
}

func (r *ciRun) parse(file string, into any) {
	noError(r.t, yaml.Unmarshal([]byte(r.forge.git("show", r.branch+":"+file)), into))
}

func (r *ciRun) shell(dir, script string, env ...map[string]string) bool {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, slices.Clone(goEnv), &r.log, &r.log
	for _, variables := range env {
		for name, value := range variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd.Run() == nil
}

func (r *ciRun) newMachine() map[string]string {
	return map[string]string{"CI": "true", "HOME": r.t.TempDir(), "TMPDIR": r.t.TempDir(), "PATH": os.Getenv("PATH"),
		"GOPROXY": "off", "GOFLAGS": "-trimpath", "CGO_ENABLED": "0"}
}

type githubJob struct {
	Steps []struct {
		Uses, Run       string
		Dir             string `yaml:"working-directory"`
		ContinueOnError bool   `yaml:"continue-on-error"`
		With, Env       map[string]string
	}
}

// github returns the job that failed, or "".
func (r *ciRun) github() string {
	file, jobs := "review", []string{"review", "test"}
	if r.branch == "main" {
		file, jobs = "publish", []string{"tool", "test", "publish"}
	}
	var workflow struct {
		Env  map[string]string
		Jobs map[string]githubJob
	}
	r.parse(".github/workflows/"+file+"-plugins.yml", &workflow)
	for _, name := range jobs {
		if !r.githubJob(name, workflow.Jobs[name], workflow.Env) {
			return name
		}
	}
	return ""
}

func (r *ciRun) githubJob(name string, job githubJob, workflowEnv map[string]string) bool {
	env, workspace, temp := r.newMachine(), r.t.TempDir(), r.t.TempDir()
	maps.Copy(env, workflowEnv)
	maps.Copy(env, map[string]string{"RUNNER_TEMP": temp, "GITHUB_BASE_REF": "main", "GITHUB_SERVER_URL": r.forge.url,
		"GITHUB_PATH": temp + "/path", "GITHUB_ENV": temp + "/env", "GITHUB_STEP_SUMMARY": r.artifacts + "/summary"})
	expand := func(text string) string {
		return regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(text, func(expression string) (value string) {
			for term := range strings.SplitSeq(expression[4:len(expression)-3], " || ") {
				context, key, _ := strings.Cut(term, ".")
				if name == "test" && context != "runner" {
					r.t.Errorf("the job that runs a pull request's code is given %s", term)
				}
				value = cmp.Or(value, map[string]map[string]string{"secrets": r.secrets, "env": env, "runner": {"temp": temp},
					"github": {"token": "its-own", "event.pull_request.head.sha": r.branch}}[context][key])
			}
			return value
		})
	}
	for _, step := range job.Steps {
		for _, values := range []map[string]string{step.With, step.Env} {
			for key := range values {
				values[key] = expand(values[key])
			}
		}
		script := step.Run
		switch action, _, _ := strings.Cut(step.Uses, "@"); {
		case action == "actions/checkout" && step.With["repository"] != "":
			script = `[[ $token == ` + toolToken + ` ]] && git clone -q ` + r.forge.dir + `/tool.git "$path" && git -C "$path" checkout -q "$ref"`
		case action == "actions/checkout":
			script = `git clone -q -b ` + r.branch + ` ` + r.forge.dir + `/plugins.git "${path:-.}"`
		case action == "actions/setup-go":
			script = "[[ " + step.With["go-version"] + " == stable && " + step.With["check-latest"] + " == true ]]"
		case action == "actions/upload-artifact": // which loses the file's mode
			script = `install -m 644 "$path" ` + r.artifacts
		case action == "actions/download-artifact":
			script = `mkdir -p "$path" && cp ` + r.artifacts + `/"$name" "$path"`
		case action != "":
			r.t.Fatalf("nothing stands in for %s", action)
		}
		if !r.shell(filepath.Join(workspace, step.Dir), script, env, step.Env, step.With) && !step.ContinueOnError {
			return false
		}
		for line := range strings.Lines(takeFile(env["GITHUB_PATH"])) {
			env["PATH"] = strings.TrimSpace(line) + ":" + env["PATH"]
		}
		for line := range strings.Lines(takeFile(env["GITHUB_ENV"])) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			env[name] = value
		}
	}
	return true
}

func takeFile(name string) string {
	text, _ := os.ReadFile(name)
	_ = os.Remove(name)
	return string(text)
}

// gitlab returns the job that failed, by its name on GitHub, or "".
func (r *ciRun) gitlab() string {
	var pipeline struct {
		Variables map[string]string
		Jobs      map[string]struct {
			Before      []string `yaml:"before_script"`
			Script      []string
			Environment struct{ Name string }
		} `yaml:",inline"`
	}
	r.parse(".gitlab-ci.yml", &pipeline)
	for _, name := range []string{"tool", "review", "test", "publish"} {
		job, env, dir := pipeline.Jobs["plugins-"+name], r.newMachine(), r.t.TempDir()
		maps.Copy(env, map[string]string{"CI_PROJECT_DIR": dir, "CI_SERVER_URL": r.forge.url, "CI_JOB_TOKEN": jobToken})
		if r.branch != "main" && name == "publish" {
			break
		} else if r.branch != "main" {
			env["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"], env["CI_MERGE_REQUEST_PROJECT_URL"] = "main", r.forge.url+"/plugins"
		}
		if job.Environment.Name == "plugins" && name != "test" {
			maps.Copy(env, r.secrets)
		} else if job.Environment.Name != "" {
			r.t.Errorf("the job %s is in the environment %s", name, job.Environment.Name)
		}
		start := "git clone -q --single-branch -b " + r.branch + " " + r.forge.dir + "/plugins.git . && cp -R " + r.artifacts + "/. ."
		keep := "trap 'cp -R .openclaw " + r.artifacts + " 2>/dev/null || true' EXIT"
		script := strings.Join(slices.Concat([]string{start, keep}, pipeline.Jobs[".plugins"].Before, job.Script), "\n")
		if !r.shell(dir, script, pipeline.Variables, env) {
			return name
		}
	}
	return ""
}
