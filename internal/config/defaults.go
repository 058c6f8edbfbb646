package config

import "modus/internal/core/mode"

// defaults returns every setting but the modes, which are in modes.yaml.
func defaults() *Config {
	channels := map[string]Channel{}
	for _, name := range localChannels {
		channels[name] = Channel{Enabled: true, DefaultMode: mode.AgentPlan}
	}
	return &Config{
		Sandbox:  mode.WorkspaceWrite,
		Approval: mode.Auto,
		Catalog:  mode.CatalogAuto,
		Plan: Plan{
			ResearchBudget: 5,
			ApproveChanges: true,
			Rehearsal:      true,
			Amendments:     "ask",
			AlwaysInScope: []string{
				"**/__pycache__/**",
				"**/go.sum", "**/go.work.sum", "**/Cargo.lock", "**/package-lock.json", "**/npm-shrinkwrap.json",
				"**/yarn.lock", "**/pnpm-lock.yaml", "**/bun.lock", "**/bun.lockb", "**/deno.lock", "**/uv.lock",
				"**/poetry.lock", "**/pdm.lock", "**/Pipfile.lock", "**/pixi.lock", "**/Gemfile.lock",
				"**/composer.lock", "**/mix.lock", "**/pubspec.lock", "**/Podfile.lock", "**/Package.resolved",
				"**/packages.lock.json", "**/gradle.lockfile", "**/flake.lock",
			},
		},
		Confirm: Confirm{
			Tools: []string{"enter_plan_mode"},
			Commands: []string{
				"git reset --hard", "git clean -f", "git clean --force",
				"git push --force", "git push -f", "git push --force-with-lease", "git push --mirror",
				"git push --delete", "git push -d",
				"git checkout --", "git checkout .", "git checkout -f", "git checkout --force", "git restore",
				"git switch -f", "git switch --force", "git switch --discard-changes",
				"git stash drop", "git stash clear",
				"git branch -D", "git branch -d -f", "git branch --delete --force",
				"git worktree remove -f", "git worktree remove --force", "git reflog expire",
			},
		},
		Channels:  channels,
		chats:     map[string]*chatDraft{},
		providers: presets(),
	}
}

var (
	localChannels = []string{"cli", "tui", "web", "acp"}

	// amendmentPolicies run from strict to loose.
	amendmentPolicies = []string{"refuse", "ask", "record"}

	// defaultWhitelist is modes.code.tools until a file replaces it.
	defaultWhitelist = []string{"web_free_search", "web_fetch_webpage", "web_paid_search", "user_todos"}
)
