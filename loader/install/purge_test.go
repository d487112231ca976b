package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/internal/installed"
	"github.com/openclaw-go/openclaw/loader/internal/record"
	"github.com/openclaw-go/openclaw/registry/registrytest"
)

// installWithData installs notes with settings, and returns a file in its state.
func (r *rig) installWithData(settings string) (state string) {
	r.t.Helper()
	r.write(r.paths().File, "plugins: {entries: {notes: {config: "+settings+"}}}\n")
	r.did(r.Install(r.t.Context(), r.publish("notes", "1.0.0")))
	set, err := installed.Load(r.Config)
	r.check(err)
	state = filepath.Join(set.Plugin("notes").StateDir(), "notes.db")
	for _, file := range append(set.Config.SecretFiles(), state) {
		r.write(file, "data")
	}
	return state
}

func (r *rig) has(want bool, files ...string) {
	r.t.Helper()
	for _, file := range files {
		if exists(file) != want {
			r.t.Fatalf("%s exists: %v, want %v", file, !want, want)
		}
	}
}

func TestPurgeKeepsWhatAnotherConfigUses(t *testing.T) {
	for _, name := range []string{"from the project", "from the home", "while the other has it uninstalled", "with a record of the first release"} {
		t.Run(name, func(t *testing.T) {
			second, ctx := newRig(t), t.Context()
			home := second.Config.Home
			first := second.at(home, filepath.Join(t.TempDir(), "project.yml"))
			if name == "from the home" || name == "with a record of the first release" {
				first, second = second, first
			}
			secret := func(name string) string { return filepath.Join(home, "secrets", name) }
			outside := filepath.Join(t.TempDir(), "token")
			state := first.installWithData(`{a: "${secret:notes/first}", b: "${secret:both}", c: "${secret:alone}", d: "${file:` + outside + `}"}`)
			second.installWithData(`{a: "${file:` + secret("notes/second") + `}", b: "${secret:both}"}`)
			switch name {
			case "while the other has it uninstalled":
				second.did(second.Uninstall(ctx, false, "notes"))
			case "with a record of the first release":
				first.check(record.Each(filepath.Join(home, "locks"), func(path string, k config.Known) error {
					return record.Write(path, map[string]string{"lockFile": k.LockFile, "stateDir": k.StateDir})
				}))
			}

			changes, err := first.Uninstall(ctx, true, "notes")
			first.did(changes, err)
			first.has(true, state, secret("notes/second"), secret("both"), outside)
			first.has(false, secret("notes/first"), secret("alone"))
			if notes := strings.Join(changes[0].Notes, "\n"); !strings.Contains(notes, second.paths().File) {
				t.Errorf("the notes do not name the other config: %s", notes)
			}
			second.did(second.Uninstall(ctx, true, "notes"))
			second.has(false, state, secret("notes"), secret("both"))
		})
	}
}

func TestPurgeTellsSignersApart(t *testing.T) {
	home := newRig(t)
	project := home.at(home.Config.Home, filepath.Join(t.TempDir(), "openclaw.yaml"))
	project.key, project.server = registrytest.Key(t), registrytest.InProcess(t)
	ours, theirs := home.installWithData("{}"), project.installWithData("{}")
	project.did(project.Uninstall(t.Context(), true, "notes"))
	home.has(true, ours)
	home.has(false, theirs)
}

func TestPurgeDeletesNothingWhileAnotherConfigCannotBeRead(t *testing.T) {
	home, ctx := newRig(t), t.Context()
	project := home.at(home.Config.Home, filepath.Join(t.TempDir(), "openclaw.yaml"))
	state := home.installWithData("{}")
	project.installWithData("{}")
	saved := home.read(home.paths().File)
	home.write(home.paths().File, "plugins: {")
	if _, err := project.Uninstall(ctx, true, "notes"); err == nil || !strings.Contains(err.Error(), "not purged") {
		t.Fatalf("got %v", err)
	}
	home.write(home.paths().File, saved)
	home.check(os.Remove(home.paths().LockFile))
	project.did(project.Uninstall(ctx, true, "notes"))
	home.has(true, state)
}

func TestUnsetKeepsASecretThatAnotherConfigUses(t *testing.T) {
	home := newRig(t)
	project := home.at(home.Config.Home, filepath.Join(t.TempDir(), "openclaw.yaml"))
	for _, r := range []*rig{home, project} {
		r.installWithData(`{token: "${secret:notes/token-abc.secret}"}`)
	}
	for _, r := range []*rig{project, home} {
		cfg, err := config.Load(r.Config)
		r.check(err)
		_, err = cfg.Unset(t.Context(), config.EntryPath("notes", "config", "token"))
		r.check(err)
		r.has(r == project, filepath.Join(cfg.SecretsDir("notes"), "token-abc.secret"))
	}
}

func TestPurgeKnowsAConfigThatNeverInstalled(t *testing.T) {
	for _, use := range []string{"a host", "config set"} {
		t.Run(use, func(t *testing.T) {
			home, ctx := newRig(t), t.Context()
			state := home.installWithData(`{a: "${secret:notes/a}"}`)
			clone := home.at(home.Config.Home, filepath.Join(t.TempDir(), "openclaw.yaml"))
			clone.write(clone.paths().File, home.read(home.paths().File))
			clone.write(clone.paths().LockFile, home.read(home.paths().LockFile))
			if use == "a host" {
				host, err := loader.Open(loader.Options{Home: clone.Config.Home, ConfigFile: clone.Config.File})
				home.check(err)
				home.check(host.Close())
			} else {
				cfg, err := config.Load(clone.Config)
				home.check(err)
				home.check(cfg.SetSecret(ctx, config.EntryPath("notes", "config", "a"), "value", nil))
			}

			home.did(home.Uninstall(ctx, true, "notes"))
			home.has(true, state, filepath.Join(home.Config.Home, "secrets", "notes", "a"))
			if swept, err := home.GC(ctx, false); err != nil || swept.Files != 0 {
				t.Fatalf("gc: %+v, %v", swept, err)
			}
		})
	}
}
