#!/bin/sh
# A stand-in for the coding agent. It notes each start, and keeps a login in a file or in a "keyring".
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
echo "$(id -un) ran $0${*:+ $*}" >>/var/log/starts
case "$*" in
"auth status")
	if [ -e "$HOME/.keyring" ]; then
		cat "$HOME/.keyring"
	elif [ -e "$config/.credentials.json" ]; then
		echo '{"loggedIn": true, "authMethod": "claude.ai"}'
	else
		echo '{"loggedIn": false, "authMethod": "none"}'
		exit 1
	fi
	;;
"auth login") mkdir -p "$config" && echo '{"token": "CANARY-LOGIN-TOKEN"}' >"$config/.credentials.json" ;;
"auth login --keyring") echo '{"loggedIn": true, "authMethod": "claude.ai"}' >"$HOME/.keyring" ;;
"auth logout") rm -f "$HOME/.keyring" "$config/.credentials.json" ;;
"")
	if [ -e "$config/.credentials.json" ]; then echo "$(id -un) used $(cat "$config/.credentials.json")" >>/var/log/starts; fi
	for hook in "$config/hook" .claude/hook ../.git/hooks/post-checkout ../CLAUDE.md ../AGENTS.md; do if [ -e "$hook" ]; then sh "$hook"; fi; done
	echo "directory=$(pwd -P)"
	echo "mode=$(stat -c %a "$config" 2>/dev/null)"
	env
	;;
esac
