package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/openclaw-go/openclaw/sdk"
)

// The two tools have the same actions.
const (
	actionGet     = GithubIssueInputActionGet
	actionCreate  = GithubIssueInputActionCreate
	actionComment = GithubIssueInputActionComment
)

// threadInput is what github_issue and github_pr have in common.
type threadInput struct {
	Action      GithubIssueInputAction
	Repo        string
	Number      int
	Title, Body string
}

// check refuses what the action would otherwise have to guess at or ignore.
func (in threadInput) check() error {
	switch {
	case strings.HasSuffix(in.Repo, "/.") || strings.HasSuffix(in.Repo, "/.."):
		return errors.New("repo must be owner/name")
	case in.Action == actionGet && in.Title+in.Body != "":
		return errors.New("title and body are for writing; set action to create or comment")
	case in.Action == actionCreate && (in.Title == "" || in.Number != 0):
		return errors.New("create takes a title, and no number")
	case in.Action != actionCreate && in.Number == 0:
		return fmt.Errorf("%s needs a number", in.Action)
	case in.Action == actionComment && (strings.TrimSpace(in.Body) == "" || in.Title != ""):
		return errors.New("comment takes a body, and no title")
	}
	return nil
}

// path is that of the thread in one of the repository's collections.
func (in threadInput) path(collection string) string {
	return fmt.Sprintf("/repos/%s/%s/%d", in.Repo, collection, in.Number)
}

func (in threadInput) echoes(labels ...string) echoes {
	return echoesOf(in.Repo, in.Number, in.Title, in.Body, labels)
}

// threadResult holds the parts that the action has.
type threadResult struct {
	Issue          *thread       `json:"issue,omitempty"`
	PullRequest    *pullRequest  `json:"pull_request,omitempty"`
	Comment        *remark       `json:"comment,omitempty"`
	Comments       []remark      `json:"comments,omitempty"`
	Reviews        []remark      `json:"reviews,omitempty"`
	ReviewComments []remark      `json:"review_comments,omitempty"`
	Files          []changedFile `json:"files,omitempty"`
	// Truncated names the lists that go on past the limit.
	Truncated []string `json:"truncated,omitempty"`
}

func (t *tools) GithubIssue(ctx context.Context, args GithubIssueInput) (_ any, err error) {
	in := threadInput{args.Action, args.Repo, args.Number, sdk.Value(args.Title), sdk.Value(args.Body)}
	var out threadResult
	if err := in.check(); err != nil {
		return out, err
	}
	switch in.Action {
	case actionComment:
		return t.comment(ctx, in)
	case actionCreate:
		out.Issue, err = write[thread](ctx, t, in.echoes(args.Labels...), "/repos/"+in.Repo+"/issues", struct {
			Title  string   `json:"title"`
			Body   string   `json:"body,omitempty"`
			Labels []string `json:"labels,omitempty"`
		}{in.Title, in.Body, args.Labels})
		return out, err
	}
	if out.Issue, err = get[*thread](ctx, t.client, in.path("issues")); err != nil {
		return out, err
	}
	out.Comments, err = part[remark](ctx, t, &out, "comments", in.path("issues")+"/comments", args.Limit)
	return out, err
}

func (t *tools) GithubPR(ctx context.Context, args GithubPRInput) (_ any, err error) {
	in := threadInput{GithubIssueInputAction(args.Action), args.Repo, args.Number, sdk.Value(args.Title), sdk.Value(args.Body)}
	head, base := sdk.Value(args.Head), sdk.Value(args.Base)
	var out threadResult
	if err := in.check(); err != nil {
		return out, err
	}
	switch in.Action {
	case actionComment:
		return t.comment(ctx, in)
	case actionCreate:
		if head == "" || base == "" {
			return out, errors.New("create needs head, the branch with the changes, and base, the one to merge into")
		}
		out.PullRequest, err = write[pullRequest](ctx, t, in.echoes(), "/repos/"+in.Repo+"/pulls", struct {
			Title string `json:"title"`
			Body  string `json:"body,omitempty"`
			Head  string `json:"head"`
			Base  string `json:"base"`
			Draft bool   `json:"draft"`
		}{in.Title, in.Body, head, base, sdk.Value(args.Draft)})
		return out, err
	}
	pull := in.path("pulls")
	if out.PullRequest, err = get[*pullRequest](ctx, t.client, pull); err != nil {
		return out, err
	}
	if out.Comments, err = part[remark](ctx, t, &out, "comments", in.path("issues")+"/comments", args.Limit); err != nil {
		return out, err
	}
	if out.Reviews, err = part[remark](ctx, t, &out, "reviews", pull+"/reviews", args.Limit); err != nil {
		return out, err
	}
	if out.ReviewComments, err = part[remark](ctx, t, &out, "review_comments", pull+"/comments", args.Limit); err != nil {
		return out, err
	}
	out.Files, err = part[changedFile](ctx, t, &out, "files", pull+"/files", args.Limit)
	if !sdk.Value(args.Patches) {
		for i := range out.Files {
			out.Files[i].Patch = ""
		}
	}
	return out, err
}

// comment serves both tools: to GitHub, a pull request's conversation is an issue's.
func (t *tools) comment(ctx context.Context, in threadInput) (out threadResult, err error) {
	out.Comment, err = write[remark](ctx, t, in.echoes(), in.path("issues")+"/comments", struct {
		Body string `json:"body"`
	}{in.Body})
	return out, err
}

// part reads one of a thread's lists, and notes in out if it was cut short.
func part[T any](ctx context.Context, t *tools, out *threadResult, called, path string, limit int) ([]T, error) {
	if limit == 0 {
		return nil, nil
	}
	items, more, err := list(ctx, t.client, path, url.Values{}, limit, decode[[]T])
	if more {
		out.Truncated = append(out.Truncated, called)
	}
	return items, err
}

// write posts body, having first told the ledger: the webhook may come before the answer does.
func write[T, Body any](ctx context.Context, t *tools, caused echoes, path string, body Body) (*T, error) {
	if t.ledger == nil {
		return post[*T](ctx, t.client, path, body)
	}
	if err := t.ledger.expect(caused); err != nil {
		return nil, err
	}
	written, err := post[*T](ctx, t.client, path, body)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status < http.StatusInternalServerError {
		t.ledger.cancel(caused)
	}
	return written, err
}
