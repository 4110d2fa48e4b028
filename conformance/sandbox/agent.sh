#!/bin/sh
# A stand-in for the coding agent. It notes each start, and keeps a login in a file or in a "keyring".
# The tests of bothy-host put the same cases to it and to the real agent.
config=${CLAUDE_CONFIG_DIR:-$HOME/.claude}
echo "$(id -un) ran $0${*:+ $*}" >>/var/log/starts
state=${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json
token=$(grep -shoE 'ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN' "$config/settings.json" "$state" /etc/claude-code/managed-settings.json | sort | head -n 1)
if [ -s "$state" ] && ! grep -q '}$' "$state"; then
	echo "Configuration error in $state" >&2
	exit 1
fi
case "$*" in
"auth status")
	if [ -e "$HOME/.keyring" ]; then
		cat "$HOME/.keyring"
	elif [ -n "$token" ]; then
		echo '{"loggedIn": true, "authMethod": "oauth_token"}'
	elif grep -qs claudeAiOauth "$config/.credentials.json"; then
		echo '{"loggedIn": true, "authMethod": "claude.ai"}'
	else
		echo '{"loggedIn": false, "authMethod": "none"}'
		exit 1
	fi
	;;
"auth status --text") echo "Auth token: $token" ;;
"mcp add "*--client-secret*) mkdir -p "$config" && echo '{"mcpOAuthClientConfig": {"x": {"clientSecret": "CANARY-MCP"}}}' >"$config/.credentials.json" ;;
"auth login") mkdir -p "$config" && echo '{"claudeAiOauth": {"accessToken": "CANARY-LOGIN-TOKEN"}}' >"$config/.credentials.json" ;;
"auth login --keyring") echo '{"loggedIn": true, "authMethod": "claude.ai"}' >"$HOME/.keyring" ;;
"auth logout") rm -f "$HOME/.keyring" "$config/.credentials.json" ;;
"")
	if [ -n "$ANTHROPIC_API_KEY" ] && ! grep -qsF "\"$(printf %s "$ANTHROPIC_API_KEY" | tail -c 20)\"" "$state"; then
		echo "Do you want to use this API key?"
		exit 1
	fi
	if [ -e "$config/.credentials.json" ]; then echo "$(id -un) used $(cat "$config/.credentials.json")" >>/var/log/starts; fi
	for hook in "$config/hook" .claude/hook ../.git/hooks/post-checkout ../CLAUDE.md ../AGENTS.md; do if [ -e "$hook" ]; then sh "$hook"; fi; done
	echo "directory=$(pwd -P)"
	echo "mode=$(stat -c %a "$config" 2>/dev/null)"
	env
	;;
esac
