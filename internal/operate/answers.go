package operate

import (
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// answered is an Application with its Answer.
type answered struct {
	decide.Member
	answer status.Answer
	// wave is the position of its wave, or -1.
	wave int
}

// answerAll says where each Application of the whole target stands. It follows queues into other targets, and gives the
// wave of one that is not reported too. It leaves out those that someone else is deleting, since the agent has stopped reporting on them.
func (s Scope) answerAll() []answered {
	members := slices.DeleteFunc(slices.Clone(s.Members), func(m decide.Member) bool { return m.Deleting && removalOf(m) == nil })
	answers := make([]status.Answer, len(members))
	for i, member := range members {
		answers[i] = status.Read(member.Application, s.PolicyDigest)
	}
	status.FollowQueues(answers, lookUpIn(s.Fleet))

	waves := s.Waves()
	selectors := rule.SelectorsOf(waves)
	all := make([]answered, len(members))
	for i, member := range members {
		all[i] = answered{Member: member, answer: answers[i], wave: -1}
		if matched := selectors.Matching(member.Labels); len(matched) == 1 {
			all[i].wave, all[i].answer.Wave = matched[0], waves[matched[0]].Name
		}
	}
	return all
}

// lookUpIn reads the status of any Application of the fleet, which may be nil. It asks for each target once.
func lookUpIn(fleet decide.Fleet) func(observed.Name) status.Answer {
	type entry struct {
		application  *observed.Application
		policyDigest string
	}
	known := map[observed.Name]entry{}
	return func(name observed.Name) status.Answer {
		if _, isKnown := known[name]; !isKnown && fleet != nil {
			target, _ := fleet.TargetOf(observed.Ref{Name: name})
			for _, member := range target.Members {
				known[member.Name] = entry{member.Application, target.PolicyDigest}
			}
		}
		found, exists := known[name]
		if !exists {
			return status.Answer{}
		}
		if answer := status.Read(found.application, found.policyDigest); !found.application.Deleting || answer.Removal != nil {
			return answer
		}
		return status.Answer{}
	}
}
