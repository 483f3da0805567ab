package history

import (
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// Notice is a message that an Application is to carry. It is stored together with the mark that it has
// been made, so a restart neither loses nor repeats one.
type Notice struct {
	status.Notice
	Event       status.Event `json:"event"`
	Application string       `json:"application"`
}

// maxNotices bounds those of one hour. It leaves room for each open rollout to have one at once.
const maxNotices = maxOpen

// announce makes a notice of each event that people have not been told of.
func (a *advance) announce() {
	members := a.membersByPosition()
	for _, r := range a.Rollouts {
		switch isOpen := slices.Contains(a.open, r); {
		case isOpen && r.IsRemoval():
			a.announceRemoval(r)
		case isOpen || r.EndUntold:
			a.announceRollout(r, members)
		}
	}
	a.announceHeld()
	a.announceDrift()
}

func (a *advance) notify(event status.Event, application, title, detail, command string) {
	// An ID is also a time, so that a history which is lost and begun again repeats none.
	id := a.now.UnixMilli()
	if len(a.Notices) > 0 {
		id = max(id, a.Notices[len(a.Notices)-1].ID+1)
	}
	notice := status.Notice{ID: id, At: a.now, Title: title, Detail: shortened(problem.OneLine(detail)), Command: "argosync " + command}
	carrier := a.carrierOf(event, application)
	if carrier != application {
		notice.About = application
	}
	a.Notices = append(a.RecentNotices(a.now), Notice{notice, event, carrier})
	a.Notices, a.changed = a.Notices[max(0, len(a.Notices)-maxNotices):], true
}

// carrierOf returns the Application that a notice is about, unless that is gone, or only others are known to have a subscriber.
func (a *advance) carrierOf(event status.Event, application string) string {
	carrier, best := application, -1
	consider := func(name string, subscriptions []observed.Subscription, stays bool) {
		rank := 0
		if event.HasSubscriber(subscriptions) {
			rank = 4
		}
		if stays { // One that is deleted takes its notices along.
			rank += 2
		}
		if name == application {
			rank++
		}
		if rank > best {
			carrier, best = name, rank
		}
	}
	for i := range a.facts.Members {
		consider(a.facts.Members[i].Name, a.facts.Members[i].Subscriptions, true)
	}
	for i := range a.facts.Leaving {
		l := &a.facts.Leaving[i]
		consider(l.Name, l.Subscriptions, l.Reason.State() == status.Held)
	}
	return carrier
}

// RecentNotices are those that are still worth sending, oldest first.
func (h *History) RecentNotices(now time.Time) []Notice {
	return slices.DeleteFunc(slices.Clone(h.Notices), func(n Notice) bool { return now.Sub(n.At) >= status.NoticeLifetime })
}

// subject names the target, or a group of it, at the start of a title.
func (a *advance) subject(group string) string {
	if group == "" {
		return a.facts.Target
	}
	return a.facts.Target + " (" + group + ")"
}

func sentences(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	for i, part := range parts {
		parts[i] = strings.TrimSuffix(part, ".")
	}
	return strings.Join(parts, ". ")
}
