package history

import "slices"

// stage is how far one Application has come in one rollout. An entry is written when a stage changes, and so only once.
type stage byte

const (
	absent  stage = '.'
	waiting stage = 'w'
	syncing stage = 's'
	// applied has been synced, and is not yet Healthy and checked.
	applied stage = 'a'
	failing stage = 'f'

	done       stage = 'd'
	leftBehind stage = 'b'
	// rollingBack is to roll the change back, and has not yet.
	rollingBack stage = 'R'
	rolledBack  stage = 'r'
	// dropped no longer wants the change, and abandoned had failed with it by then.
	dropped   stage = 'x'
	abandoned stage = 'F'
	deleted   stage = '-'
	// left is no longer generated. In a removal, returned is generated again.
	left     stage = 'l'
	returned stage = 'g'
)

// isActive is true while the rollout waits for the Application.
func (s stage) isActive() bool {
	return slices.Contains([]stage{waiting, syncing, applied, failing, rollingBack}, s)
}

// stages has a letter for each of History.Applications, up to the last that takes part.
type stages []stage

func (s stages) at(position int) stage {
	if position < 0 || position >= len(s) {
		return absent
	}
	return s[position]
}

func (s *stages) set(position int, to stage) {
	for len(*s) <= position {
		*s = append(*s, absent)
	}
	(*s)[position] = to
}

func (s stages) has(wanted ...stage) bool {
	return slices.ContainsFunc(s, func(one stage) bool { return slices.Contains(wanted, one) })
}

func (s stages) outcome() Outcome {
	switch {
	case s.has(rollingBack):
		return RollingBack
	case s.has(rolledBack):
		return RolledBack
	case s.has(failing, abandoned):
		return Failed
	case s.has(waiting, syncing, applied):
		return UnderWay
	case s.has(returned) && !s.has(done, deleted):
		return Withdrawn
	case s.has(dropped) || !s.has(done, leftBehind):
		return Superseded
	}
	return Finished
}

// MarshalText keeps the letters from being written as base64, which compresses badly.
func (s stages) MarshalText() ([]byte, error) {
	text := make([]byte, len(s))
	for i, one := range s {
		text[i] = byte(one)
	}
	return text, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *stages) UnmarshalText(text []byte) error {
	*s = make(stages, len(text))
	for i, letter := range text {
		(*s)[i] = stage(letter)
	}
	return nil
}
