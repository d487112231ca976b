package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/openclaw-go/openclaw/schema/diag"
)

// CI is a service that runs pipelines. It serves as the value of a command-line flag.
type CI string

// The services.
const (
	GitHub CI = "github"
	GitLab CI = "gitlab"
)

func (c CI) String() string { return string(c) }

// Type names the flag's value in help.
func (CI) Type() string { return "service" }

// Set reads a service's name.
func (c *CI) Set(name string) error {
	if *c = CI(name); *c != GitHub && *c != GitLab {
		return errors.New("use github or gitlab")
	}
	return nil
}

const (
	gitlabFile = ".gitlab-ci.yml"
	// gitlabInclude takes the jobs where the repository has a pipeline already.
	gitlabInclude = ".gitlab/plugins.yml"
)

// A pipeline is what its templates see.
type pipeline struct {
	Commit, Registry string
	// Init prints these steps, and a pipeline that finds one undone fails with the same words.
	SetCommit, SetRepository, SetRegistry, SetLogin, SetKey string
}

func newPipeline(ci CI, commit string, o origin) pipeline {
	where, secret, keyScope := "each workflow", "the secret ", ""
	if ci == GitLab {
		where, secret, keyScope = "the pipeline's file", "the variable ", ", protected and scoped to the environment plugins"
	}
	return pipeline{
		Commit: commit, Registry: o.registry(ci),
		SetCommit: "set OPENCLAW_COMMIT in " + where + " to the full id of a commit of openclaw",
		SetRepository: "check that OPENCLAW_REPOSITORY in " + where + " has the commit OPENCLAW_COMMIT and, if it is private, " +
			"store a token that can read it as " + secret + "OPENCLAW_REPOSITORY_TOKEN",
		SetRegistry: "set OPENCLAW_REGISTRY in " + where + " to where plugins are published, such as registry.example/team",
		SetLogin:    "store the registry's login as " + secret + "OPENCLAW_REGISTRY_USERNAME and " + secret + "OPENCLAW_REGISTRY_PASSWORD",
		SetKey: "run " + diag.ShellLine("openclaw", "keygen", "release") + ", and store release.key as " + secret +
			"OPENCLAW_SIGNING_KEY and its password, if any, as OPENCLAW_SIGNING_PASSWORD" + keyScope,
	}
}

// addPipeline adds the files that review, test and publish the plugins of a repository, unless it has them.
func (p *plan) addPipeline(root string, options Options) error {
	o, ci := originOf(root), options.CI
	existing, _ := os.ReadFile(filepath.Join(root, gitlabFile))
	onGitLab := bytes.Contains(existing, []byte("OPENCLAW_COMMIT")) || exists(filepath.Join(root, gitlabInclude))
	if ci == "" && (onGitLab || strings.Contains(o.host, "gitlab")) {
		ci = GitLab
	}
	ci = cmp.Or(ci, GitHub)

	files := map[string]string{}
	switch {
	case ci == GitHub:
		for _, name := range []string{"review", "publish"} {
			if file := ".github/workflows/" + name + "-plugins.yml"; !exists(filepath.Join(root, file)) {
				files[file] = name
			}
		}
	case onGitLab:
	case exists(filepath.Join(root, gitlabFile)):
		files[gitlabInclude] = "gitlab"
		p.todo = append(p.todo, "add to "+gitlabFile+": include: ["+gitlabInclude+"]")
	default:
		files[gitlabFile] = "gitlab"
	}
	v := newPipeline(ci, options.Commit, o)
	for file, name := range files {
		p.create[filepath.Join(root, file)] = v.render(name)
	}
	if len(files) > 0 {
		if v.Commit == "" {
			p.todo = append(p.todo, v.SetCommit)
		}
		p.todo = append(p.todo, v.SetRepository)
		// On github.com, and on any GitLab with a registry, the pipeline itself knows the rest.
		if ci == GitHub && o.host != "" && v.Registry == "" {
			p.todo = append(p.todo, v.SetRegistry, v.SetLogin)
		}
		p.todo = append(p.todo, v.SetKey)
	}
	return p.ignoreKeys(root)
}

// render cannot fail but by a fault in a template, which the tests would show.
func (v pipeline) render(name string) []byte {
	all := template.New("").Delims("<<", ">>")
	execute := func(name string) string {
		var out strings.Builder
		if err := all.ExecuteTemplate(&out, name, v); err != nil {
			panic(err)
		}
		return out.String()
	}
	all.Funcs(template.FuncMap{"script": func(name string, indent int) string {
		return strings.ReplaceAll(strings.TrimSpace(execute(name)), "\n", "\n"+strings.Repeat(" ", indent))
	}})
	template.Must(all.ParseFS(templates, "templates/*.yml.tmpl"))
	return []byte(execute(name + ".yml.tmpl"))
}

// ignoreKeys keeps the private keys that keygen writes out of a repository.
func (p *plan) ignoreKeys(root string) error {
	file, files := filepath.Join(root, ".gitignore"), p.change
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		text, files = p.create[file], p.create
	} else if err != nil {
		return err
	}
	if slices.Contains(strings.Fields(string(text)), "*.key") {
		return nil
	}
	lines := "# Signing keys.\n*.key\n"
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		lines = "\n" + lines
	}
	if bytes.Contains(text, []byte("\r\n")) {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	files[file] = append(text, lines...)
	return nil
}
