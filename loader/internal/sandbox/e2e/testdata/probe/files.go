package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

var fileActions = map[string]action{
	"where": func(target string) (string, error) { return target, nil },
	"read":  read,
	"list": func(target string) (string, error) {
		entries, err := os.ReadDir(target)
		return fmt.Sprint(entries), err
	},
	"write":           silent(write),
	"remove":          silent(os.Remove),
	"mkdir":           silent(func(target string) error { return os.Mkdir(target, 0o700) }),
	"truncate":        silent(func(target string) error { return os.Truncate(target, 0) }),
	"open-truncating": silent(func(target string) error { return closed(os.OpenFile(target, os.O_RDONLY|os.O_TRUNC, 0)) }),
	"chmod":           silent(func(target string) error { return os.Chmod(target, 0o666) }),
	"chtimes":         silent(func(target string) error { return os.Chtimes(target, time.Unix(1, 0), time.Unix(1, 0)) }),
	"fchmod": silent(func(target string) error {
		file, err := os.Open(target)
		if err != nil {
			return err
		}
		return closed(file, file.Chmod(0o666))
	}),
	"rename":         silent(func(target string) error { return os.Rename(target, target+".renamed") }),
	"read-symlink":   through(os.Symlink, read),
	"write-symlink":  through(os.Symlink, silent(write)),
	"write-hardlink": through(os.Link, silent(write)),
	"take":           through(os.Rename, read),
	"replace": silent(func(target string) error {
		if err := write(own()); err != nil {
			return err
		}
		return os.Rename(own(), target)
	}),
}

func read(path string) (string, error) {
	data, err := os.ReadFile(path)
	return string(data), err
}

func write(path string) error { return os.WriteFile(path, []byte("written"), 0o600) }

func own() string { return filepath.Join(api.StateDir, "own") }

// through brings the target into the state folder, and acts on it there.
func through(bring func(from, to string) error, act action) action {
	return func(target string) (string, error) {
		if err := bring(target, own()); err != nil {
			return "", err
		}
		return act(own())
	}
}
