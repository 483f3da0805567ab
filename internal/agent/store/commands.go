package store

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Commands are stored as text up to maxCommandsText bytes. Requests to thousands of Applications take more, and are compressed.
const maxCommandsText = 256 << 10

func configMapOfCommands(target observed.Ref, commands record.Commands) (*corev1.ConfigMap, error) {
	subject, text := target.String(), commands.Encode()
	if target == Everything {
		subject = "all"
	}
	configMap := configMapFor(CommandsName(target), holdsCommands, subject, text)
	if len(text) <= maxCommandsText {
		return configMap, nil
	}
	commands.Version = record.CommandsVersion
	packed, err := record.Pack(commands, corev1.MaxSecretSize) // A ConfigMap has the same limit.
	if err != nil {
		return nil, fmt.Errorf("write ConfigMap %s: %w", configMap.Name, err)
	}
	configMap.Data, configMap.BinaryData = nil, map[string][]byte{holdsCommands: packed}
	return configMap, nil
}

func commandsOf(configMap *corev1.ConfigMap) (record.Commands, error) {
	packed, isPacked := configMap.BinaryData[holdsCommands]
	if !isPacked {
		return record.Decode[record.Commands](configMap.Data[holdsCommands])
	}
	var commands record.Commands
	if err := record.Unpack(packed, record.CommandsVersion, &commands); err != nil {
		return record.Commands{}, err
	}
	return commands, nil
}
