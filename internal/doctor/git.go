package doctor

import (
	"context"
	"maps"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const gitFix = "see that the agent can reach that server, and that the Secret argosync-git has a url that is a prefix of the repository's, " +
	"with a username and password or an sshPrivateKey that can read it"

func (e *examination) checkGit(ctx context.Context) []Result {
	if err := git.CheckCredentials(e.GitCredentials); err != nil {
		return []Result{Fault.saying("%v", err).fixedBy("correct that Secret or --git-credentials; until then the agent reads no repository, and would not start again")}
	}
	followers := repositoriesOf(e.own)
	switch {
	case e.fleetErr != nil:
		return []Result{withoutFleet("which repositories the agent needs")}
	case len(followers) == 0:
		return []Result{OK.saying("no class inspects the commits of a repository, so the agent needs no access")}
	}
	var results []Result
	if e.InPod || e.GitCredentials != "" {
		results = e.fromHere(e.listRepositories(ctx, followers))
	}
	results = append(results, e.evidence(results, hasReason(status.UnreadableCommit), gitFix)...)
	return e.unseen(results, "whether the agent can read "+problem.Count(len(followers), "repository"))
}

// repositoriesOf maps each repository whose commits are inspected to the targets that follow it.
func repositoriesOf(targets []*target) map[string][]*target {
	followers := map[string][]*target{}
	for _, t := range list.Where(targets, func(t *target) bool { return t.rules != nil && t.rules.Inspects() }) {
		for _, a := range t.applications {
			for _, url := range a.repositories {
				if !slices.Contains(followers[url], t) {
					followers[url] = append(followers[url], t)
				}
			}
		}
	}
	return followers
}

func (e *examination) listRepositories(ctx context.Context, followers map[string][]*target) []Result {
	cache := git.NewCache(git.Options{CredentialsDir: e.GitCredentials, Limit: git.DefaultLimit})
	var results []Result
	var listed []string
	unasked := 0
	for _, result := range inParallel(slices.Sorted(maps.Keys(followers)), func(url string) Result {
		call, cancel := e.call(ctx)
		defer cancel()
		switch shown, err := cache.Reader(call).Reach(url); {
		case err == nil:
			return OK.saying("%s", shown)
		case ctx.Err() != nil:
			return Result{Outcome: NotChecked}
		default:
			return Fault.saying("commits are held for %s: %v", namesOf(followers[url]), err).fixedBy(gitFix)
		}
	}) {
		switch result.Outcome {
		case OK:
			listed = append(listed, result.Message)
		case NotChecked:
			unasked++
		default:
			results = append(results, result)
		}
	}
	if len(listed) > 0 {
		results = slices.Insert(results, 0, OK.saying("%s can be listed", problem.Enumerate(listed)))
	}
	if unasked > 0 {
		results = append(results, NotChecked.saying("%s, since the time ran out", problem.Count(unasked, "repository")).fixedBy("fix any that do not answer, or raise --timeout"))
	}
	return results
}
