package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDashboardGivesOtherLocalServersNothing(t *testing.T) {
	s := newStack(t, "dev")
	s.Rules = []string{class("infra", "create", "hold", "")}
	s.deploy()
	v, set := s.visit(t), "/set/"+s.Namespace+"/"+s.Name
	_, token, _ := strings.Cut(v.URL, "token=")
	v.open(set)
	v.sees(s.Name + "-dev")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "It has received ", r.Header) // The browser shows it.
	}))
	t.Cleanup(other.Close)
	must(t, v.Open(other.URL+set))
	v.sees("It has received")
	received, err := v.Eval(`document.body.innerText + document.cookie + JSON.stringify([localStorage, sessionStorage])`)
	if must(t, err); strings.Contains(received, token) || strings.Contains(received, "argosync-") {
		t.Error("another server on 127.0.0.1 gets the token or a cookie")
	}

	t.Log("A shared URL opens in a new tab, survives a reload, and stays current")
	tab, err := v.NewTab()
	must(t, err)
	second := &visitor{tab, v.Dashboard, t}
	second.open("/?q=" + s.Name)
	second.finds(`document.getElementById("search").value`, s.Name)
	second.finds(`(window.left = true, location.reload(), true)`, "true")
	second.finds(`!window.left && document.getElementById("search")?.value`, s.Name)
	second.follow("History")
	s.argosync(t, "pause", s.Name, "--reason", "from elsewhere")
	second.sees("from elsewhere")

	t.Log("A browser that has not had the token sees nothing")
	stranger := s.visit(t)
	must(t, stranger.Open(v.Origin+set))
	stranger.sees("The token is missing")
	stranger.lacks("from elsewhere")
}
