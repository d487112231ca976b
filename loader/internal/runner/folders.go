package runner

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/openclaw-go/openclaw/loader/internal/node"
)

// folders are a plugin's private ones. They are siblings, and their parent is never granted,
// so the plugin cannot swap one for a link.
type folders struct {
	state, agents string
	// temp belongs to one instance, for as long as tempLock is held.
	temp     string
	tempLock *flock.Flock
}

func makeFolders(root string) (f folders, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w; the config's stateDir must be writable", err)
		}
	}()
	temps := filepath.Join(root, "tmp")
	f = folders{state: filepath.Join(root, "state"), agents: filepath.Join(root, "agents"), temp: filepath.Join(temps, rand.Text()[:10])}
	for _, folder := range []string{f.state, f.agents, temps} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return f, err
		}
	}
	sweepTemps(temps)
	// Locked before it exists, so that no sweep takes it for abandoned.
	f.tempLock = flock.New(f.temp + ".lock")
	if err := f.tempLock.Lock(); err != nil {
		return f, err
	}
	if err := os.Mkdir(f.temp, 0o700); err != nil {
		f.removeTemp()
		return f, err
	}
	return f, nil
}

// sweepTemps removes the temp folders of hosts that were killed.
func sweepTemps(temps string) {
	entries, _ := os.ReadDir(temps)
	for _, entry := range entries {
		if entry.IsDir() {
			left := folders{temp: filepath.Join(temps, entry.Name())}
			left.tempLock = flock.New(left.temp + ".lock")
			if free, _ := left.tempLock.TryLock(); free {
				left.removeTemp()
			}
		}
	}
}

func (f folders) removeTemp() {
	_ = node.Remove(f.temp)
	_ = f.tempLock.Close()
	_ = os.Remove(f.tempLock.Path())
}

// StateDir is the folder that the plugin knows as api.StateDir.
func (i *Instance) StateDir() string { return i.folders.state }

// agent returns the plugin's folder for one agent. Mkdir, unlike MkdirAll, follows no link that the plugin left there.
func (f folders) agent(id string) string {
	folder := filepath.Join(f.agents, id)
	_ = os.Mkdir(folder, 0o700)
	return folder
}
