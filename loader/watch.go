package loader

import (
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// An editor or an install touches files several times in a row.
	quietPeriod = 30 * time.Millisecond
	// Polling covers folders that do not exist yet, and file systems that send no events.
	pollInterval = 2 * time.Second
)

// Watch reloads the host whenever its config, lock, trust keys or ${file:} secrets change,
// until ctx ends or the host closes. A reload that fails is logged.
func (h *Host) Watch(ctx context.Context) {
	h.lasting.Store(true)
	var events <-chan fsnotify.Event
	var faults <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		events, faults = watcher.Events, watcher.Errors
	}
	check := time.NewTimer(0)
	defer check.Stop()
	pending := true
	// The first check reloads, for whatever changed since Open.
	for seen := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-h.ctx.Done():
			return
		case <-faults:
		case <-events:
			// Not put off again by later events: a busy folder must not starve the check.
			if !pending {
				pending = true
				check.Reset(quietPeriod)
			}
		case <-check.C:
			h.logNotices()
			files := h.watchedFiles()
			if watcher != nil {
				watchFolders(watcher, files)
			}
			now := stamp(files)
			if pending = now != seen; !pending && !slices.ContainsFunc(h.current.Load().plugins, isStale) {
				check.Reset(pollInterval)
				continue
			}
			// A file that is being written in place is read only once it has stopped changing.
			time.Sleep(quietPeriod)
			if pending {
				check.Reset(0)
			} else {
				check.Reset(pollInterval)
			}
			if stamp(files) == now {
				seen = now
				if err := h.Reload(ctx); err != nil && ctx.Err() == nil {
					h.log.Error("the change was not applied in full", "error", err)
				}
			}
		}
	}
}

func (h *Host) watchedFiles() []string {
	cfg := h.Config()
	files := append([]string{cfg.File, cfg.LockFile}, cfg.SecretFiles()...)
	for _, rule := range cfg.Trust {
		files = append(files, rule.Key)
	}
	return files
}

// watchFolders watches folders, not files: editors, installs and Kubernetes replace a file or a link to it.
func watchFolders(watcher *fsnotify.Watcher, files []string) {
	for _, file := range files {
		_ = watcher.Add(filepath.Dir(file))
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			_ = watcher.Add(filepath.Dir(target))
		}
	}
}

// stamp changes when any of files does. It hashes contents, since two writes can share a size and a time.
func stamp(files []string) string {
	var all strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		fmt.Fprintf(&all, "%x %v\n", maphash.Bytes(stampSeed, content), err)
	}
	return all.String()
}

var stampSeed = maphash.MakeSeed()
