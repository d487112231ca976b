package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/openclaw-go/openclaw/schema"
)

func TestEveryWiderPermissionIsReviewedAndAskedAbout(t *testing.T) {
	wider := map[string]string{
		"network": `["a.example"]`, "workspace": `"read"`, "files": `[{"path": "${config.dir}"}]`, "memoryMiB": `512`,
	}
	for field := range reflect.TypeFor[schema.Permissions]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); wider[key] == "" {
			t.Errorf("permissions.%s has no wider value to try", key)
		}
	}
	v, m := newVendor(t), newMachine(t)
	v.publish("one", "1.0.0")
	m.ok("install", "--yes", v.repo("one"))
	for i, key := range slices.Sorted(maps.Keys(wider)) {
		version := fmt.Sprintf("1.%d.0", i+1)
		v.publish("one", version, fmt.Sprintf(`"permissions":{%q:%s}`, key, wider[key]))
		says(t, m.ok("review", "--json", v.repo("one")+":1.0.0", v.repo("one")+":"+version), `"class": "permission"`)
		says(t, m.refused("update"), "update --yes\n")
	}
	m.runs("one", "1.0.0")
}
