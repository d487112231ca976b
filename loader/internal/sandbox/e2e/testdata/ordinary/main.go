// Ordinary is a plugin that knows nothing of the sandbox. It is a module of its own to keep SQLite
// out of the product's dependencies.
package main

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"runtime/pprof"
	"time"

	_ "modernc.org/sqlite"

	"github.com/openclaw-go/openclaw/sdk"
)

func main() {
	sdk.Main(func(api *sdk.API) {
		actions := map[string]func(string) (string, error){
			"get": get, "roots": roots, "zone": zone, "temp": temp, "itself": itself,
			"sqlite": func(journal string) (string, error) { return database(api.StateDir, journal) },
		}
		attempt := func(_ context.Context, in struct{ Action, Target string }) (string, error) {
			return actions[in.Action](in.Target)
		}
		api.RegisterTool(sdk.ToolRegistration{Names: []string{"attempt"}, Factory: func(sdk.ToolContext) ([]sdk.Tool, error) {
			return []sdk.Tool{sdk.NewTool("attempt", attempt)}, nil
		}})
	})
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Proto + " " + string(body), err
}

func roots(string) (string, error) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		return "", err
	}
	return fmt.Sprint(len(pool.Subjects())), nil
}

func zone(name string) (string, error) {
	location, err := time.LoadLocation(name)
	if err != nil {
		return "", err
	}
	return time.Unix(0, 0).In(location).Format("15:04 MST"), nil
}

func temp(text string) (string, error) {
	dir, err := os.MkdirTemp("", "work")
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "draft")
	if err != nil {
		return "", err
	}
	fmt.Fprint(file, text)
	file.Close()
	if err := os.Rename(file.Name(), filepath.Join(dir, "final")); err != nil {
		return "", err
	}
	data, err := os.ReadFile(filepath.Join(dir, "final"))
	if err != nil {
		return "", err
	}
	return string(data), os.RemoveAll(dir)
}

// itself does what libraries do to learn about their process.
func itself(string) (string, error) {
	me, err := user.Current()
	if err != nil {
		return "", err
	}
	_, dirErr := os.Getwd()
	_, hostErr := os.Hostname()
	_, exeErr := os.Executable()
	_, cacheErr := os.UserCacheDir()
	_, randErr := rand.Read(make([]byte, 32))
	profileErr := pprof.StartCPUProfile(io.Discard)
	pprof.StopCPUProfile()
	return me.Username, errors.Join(dirErr, hostErr, exeErr, cacheErr, randErr, profileErr, pprof.WriteHeapProfile(io.Discard))
}

// database adds 1,000 rows and counts all. VACUUM makes SQLite use a temporary file.
func database(dir, journal string) (count string, err error) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "notes.db")+"?_pragma=journal_mode("+journal+")&_pragma=cache_size(10)")
	if err != nil {
		return "", err
	}
	defer db.Close()
	if _, err := db.Exec(`
		CREATE TABLE IF NOT EXISTS notes (text);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n WHERE i < 1000) INSERT INTO notes SELECT randomblob(500) FROM n;
		VACUUM`); err != nil {
		return "", err
	}
	err = db.QueryRow(`SELECT count(*) FROM notes`).Scan(&count)
	return count, err
}
