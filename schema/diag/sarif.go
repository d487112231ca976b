package diag

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
)

// The part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string      `json:"$schema"`
		Version string      `json:"version"`
		Runs    [1]sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules,omitempty"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID     string          `json:"ruleId"`
		Level      Severity        `json:"level"`
		Message    sarifText       `json:"message"`
		Locations  []sarifLocation `json:"locations,omitempty"`
		Properties struct {
			Class  Class  `json:"class,omitempty"`
			Plugin string `json:"plugin,omitempty"`
		} `json:"properties,omitzero"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

func (r Report) sarif() sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "openclaw"
	// Even in plain text, SARIF reads [text](uri) as a link and {0} as an argument.
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	listed := map[string]bool{}
	for _, d := range r.Findings {
		if !listed[d.Rule] {
			listed[d.Rule] = true
			driver.Rules = append(driver.Rules, sarifRule{d.Rule, sarifText{cmp.Or(r.Purposes[d.Rule], d.Rule)}})
		}
		result := sarifResult{RuleID: d.Rule, Level: d.Severity, Message: sarifText{literal.Replace(d.paragraph())}}
		result.Properties.Class, result.Properties.Plugin = d.Class, d.Plugin
		if d.File != "" {
			result.Locations = make([]sarifLocation, 1)
			place := &result.Locations[0].PhysicalLocation
			place.ArtifactLocation.URI = fileURI(d.File)
			place.Region.StartLine, place.Region.StartColumn = max(d.Line, 1), max(d.Column, 1)
		}
		run.Results = append(run.Results, result)
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: [1]sarifRun{run}}
}

func fileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
