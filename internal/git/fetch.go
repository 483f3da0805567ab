package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// searchDepths are tried in turn on a server that gives out only what its branches and tags name. Zero is all history.
var searchDepths = []int{16, 1024, 0}

// errNotOffered means that the server would refuse a commit that is asked for by its ID.
var errNotOffered = errors.New("the server does not offer the commit")

// lacksCommit matches how Git, and then JGit, refuse a commit that they do not have.
var lacksCommit = regexp.MustCompile(`not our ref|want [0-9a-f]{40} not valid`)

// The library hides from a server's offer what its own client cannot handle. This one can handle all of that.
func init() { transport.UnsupportedCapabilities = nil }

// asked are the capabilities that a request has if the server offers them. Git leaves out what a shallow client has only
// if the pack may be thin. Azure DevOps refuses a request without multi_ack, which changes nothing where there is one round.
var asked = []capability.Capability{
	capability.MultiACKDetailed, capability.MultiACK, capability.ThinPack, capability.OFSDelta, capability.Sideband64k, capability.NoProgress, capability.Shallow,
}

// fetch adds commits to a repository. Its error says what to do, and has no secret.
func (c *Cache) fetch(ctx context.Context, r *repository, wanted []plumbing.Hash, depth int) error {
	remote, err := newRemote(r.url, c.CredentialsDir)
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %w", shown(r.url), err)
	}
	defer remote.close()
	err = c.download(ctx, remote, r, wanted, depth)
	if (err == nil || errors.Is(err, errIncomplete)) && len(r.store.missing(wanted)) > 0 { // The server has assumed too much of the cache.
		r.store.latest = plumbing.ZeroHash
		err = c.download(ctx, remote, r, r.store.missing(wanted), depth)
	}
	if errors.Is(err, errNotOffered) {
		for _, deeper := range searchDepths {
			if deeper > 0 && deeper < depth {
				continue
			}
			if err = c.download(ctx, remote, r, nil, deeper); err != nil || len(r.store.missing(wanted)) == 0 {
				break
			}
		}
	}
	isGone := err == nil || errors.Is(err, transport.ErrEmptyRemoteRepository) || lacksCommit.MatchString(err.Error())
	switch missing := r.store.missing(wanted); {
	case err == nil && len(missing) == 0:
		return nil
	case isGone && len(missing) > 0:
		return kindError{ErrNoSuchCommit, fmt.Sprintf("%s no longer has %s, as after a force push", shown(r.url), describeMissing(missing, err))}
	case errors.Is(err, ErrTooLarge):
		return fmt.Errorf("cannot fetch %s: %w, at over %d MiB unpacked, with its list of refs; raise the agent's --git-cache-mib", shown(r.url), ErrTooLarge, c.Limit>>20)
	}
	return fmt.Errorf("cannot fetch %s: %w", shown(r.url), remote.explain(err))
}

// describeMissing names the commit that the server has refused, or else the first.
func describeMissing(missing []plumbing.Hash, err error) string {
	refused := slices.IndexFunc(missing, func(hash plumbing.Hash) bool { return err != nil && strings.Contains(err.Error(), hash.String()) })
	return "commit " + missing[max(0, refused)].String()[:7]
}

// download makes one request. With nothing wanted, it asks for every branch and tag.
func (c *Cache) download(ctx context.Context, from *remote, r *repository, wanted []plumbing.Hash, depth int) (err error) {
	defer func() {
		if c.Fetched != nil && !errors.Is(err, errNotOffered) {
			c.Fetched(err)
		}
	}()
	memory := &claim{cache: c, repository: r}
	defer func() {
		if r.store.size == 0 { // The branches are of no use without a commit.
			r.empty()
		}
		err = cmp.Or(memory.settle(), err)
	}()
	session, err := from.open(ctx, memory)
	if err != nil {
		return err
	}
	closeSession := sync.OnceFunc(func() { _ = session.Close() })
	defer closeSession()
	defer context.AfterFunc(ctx, closeSession)() // SSH heeds no context while it waits.
	offered, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	r.branches, r.branchBytes = branchesOf(offered), 0
	for name := range r.branches {
		r.branchBytes += len(name) + entryOverhead
	}
	request, err := requestFor(offered, wanted, depth, from.isSSH(), r.store)
	if err != nil {
		return err
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	offered.References, offered.Peeled = nil, nil // The session would keep them.
	if err := memory.settle(); err != nil {
		return err
	}
	return r.store.unpack(pack, memory)
}

// branchesOf has each way to name a branch in targetRevision.
func branchesOf(offered *packp.AdvRefs) map[string]bool {
	branches := map[string]bool{"HEAD": true}
	for ref := range offered.References {
		if name, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			_, isTagToo := offered.References["refs/tags/"+name]
			branches[ref], branches[name] = true, !isTagToo
		}
	}
	return branches
}

// requestFor asks for commits without their history. Over HTTP, Git gives out any that a ref leads to, whatever it offers.
func requestFor(offered *packp.AdvRefs, wanted []plumbing.Hash, depth int, isSSH bool, cached *store) (*packp.UploadPackRequest, error) {
	can := offered.Capabilities.Supports
	tips := slices.Collect(maps.Values(offered.References))
	givesAny := !isSSH || can(capability.AllowReachableSHA1InWant) || can("allow-any-sha1-in-want")
	if !givesAny && slices.ContainsFunc(wanted, func(h plumbing.Hash) bool { return !slices.Contains(tips, h) }) {
		return nil, errNotOffered
	}
	request := packp.NewUploadPackRequest()
	if request.Wants = slices.Clone(wanted); wanted == nil {
		for ref, hash := range offered.References {
			if name := plumbing.ReferenceName(ref); name.IsBranch() || name.IsTag() {
				request.Wants = append(request.Wants, hash)
			}
		}
	}
	for _, c := range asked {
		if can(c) && (c != capability.MultiACK || !can(capability.MultiACKDetailed)) {
			if err := request.Capabilities.Set(c); err != nil {
				return nil, err
			}
		}
	}
	if !can(capability.Shallow) {
		return request, nil
	}
	if request.Depth = packp.DepthCommits(depth); depth == 0 {
		request.Depth = packp.DepthCommits(math.MaxInt32)
	}
	// The server leaves out what this commit has. For a deeper fetch it would leave out its ancestors too, which are not here.
	if depth == 1 && !cached.latest.IsZero() {
		request.Haves, request.Shallows = []plumbing.Hash{cached.latest}, []plumbing.Hash{cached.latest}
	}
	return request, nil
}
