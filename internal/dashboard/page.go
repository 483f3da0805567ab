package dashboard

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// request is one for a page, with the cluster as it is for that.
type request struct {
	*http.Request
	view
	query url.Values
	now   time.Time
	home  string
}

// response is a page, or a redirect.
type response struct {
	// template is the file that lays out Content, and Section the tab that it belongs to.
	template, Section string
	Title             string
	Content           any
	// Unwatched is true where the page is about a target that no agent governs now.
	Unwatched bool
	status    int
	redirect  string
}

func notFound(text string) response {
	return response{template: "missing", Title: "Not found", Content: text, status: http.StatusNotFound}
}

// templates are parsed for the first page, since every other command links this package too.
var templates = sync.OnceValue(func() map[string]*template.Template {
	parsed := map[string]*template.Template{}
	for _, name := range []string{"fleet", "versions", "history", "set", "application", "action", "missing"} {
		parsed[name] = template.Must(template.New("layout.html").Funcs(functions).ParseFS(assets, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
	return parsed
})

var confirmations = map[operate.Verb]string{
	operate.Approve: "Approved.", operate.Release: "Released.", operate.Pause: "Paused.",
	operate.Resume: "Resumed.", operate.Skip: "Skipped.", operate.RollBack: "The rollback is requested.",
}

func (d *Dashboard) page(build func(*request) response) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, plain *http.Request) {
		r := &request{Request: plain, view: d.source.view(), query: plain.URL.Query(), now: d.session.Now(), home: d.session.Home()}
		r.query.Del("token")
		confirmation := confirmations[operate.Verb(r.query.Get("done"))]
		r.query.Del("done")
		page := build(r)
		if page.redirect != "" {
			http.Redirect(w, plain, page.redirect, http.StatusSeeOther)
			return
		}
		var html bytes.Buffer
		if err := templates()[page.template].Execute(&html, layout{page, r.view, confirmation}); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		tag := fmt.Sprintf(`"%x"`, sha256.Sum256(html.Bytes()))
		w.Header().Set("ETag", tag)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if plain.Header.Get("If-None-Match") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.WriteHeader(max(page.status, http.StatusOK))
		_, _ = html.WriteTo(w) // The tab has gone.
	})
}

// layout is what surrounds every page.
type layout struct {
	response
	view
	Confirmation string
}

// with returns the request's own URL with one parameter changed.
func (r *request) with(key, value string) string {
	query := url.Values{}
	for k, values := range r.query {
		if k != key && values[0] != "" {
			query.Set(k, values[0])
		}
	}
	if value != "" {
		query.Set(key, value)
	}
	return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
}

// more is the link below a list that was cut short.
type more struct {
	Count int
	URL   string
}

// limited cuts a list at the number that a parameter gives, or at the usual one.
func limited[T any](r *request, key string, usual int, list []T) ([]T, *more) {
	limit, err := strconv.Atoi(r.query.Get(key))
	if err != nil || limit < 1 {
		limit = usual
	}
	if len(list) <= limit {
		return list, nil
	}
	return list[:limit], &more{len(list) - limit, r.with(key, strconv.Itoa(limit*4))}
}

func pathOf(ref observed.Ref) string {
	kind := operate.Application
	if ref.IsSet {
		kind = operate.Set
	}
	return "/" + string(kind) + "/" + url.PathEscape(ref.Name.Namespace) + "/" + url.PathEscape(ref.Name.Name)
}

func (r *request) name() observed.Name {
	return observed.Name{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
}
