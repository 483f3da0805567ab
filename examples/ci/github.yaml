# For the repository that Argo CD deploys from: save it as .github/workflows/rollout.yaml.
# The runner needs argosync on its PATH, and must reach Argo CD and its cluster.
# For a private repository, give both commands --git-credentials. They need it to judge a commit by its files,
# and to tell that Argo CD has passed over one.
name: rollout

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]

env:
  SET: web

permissions: {}

jobs:
  comment:
    # A fork's pull request gets no secrets.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    concurrency:
      group: comment-${{ github.event.number }}
      cancel-in-progress: true
    permissions:
      pull-requests: write
    steps:
      # GITHUB_SHA is the result of the merge, so a branch that is behind main shows no reverts.
      - name: Render the difference
        env:
          ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
          ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_READ_TOKEN }}
        run: |
          rm -f "$RUNNER_TEMP/comment.md"
          argosync diff "$SET" --revision "$GITHUB_SHA" --source "$GITHUB_REPOSITORY" --follows "$GITHUB_BASE_REF,HEAD" -o markdown >"$RUNNER_TEMP/comment.md"
      # A revision that does not render fails the step above, and the comment says why.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: |
          [ -s "$RUNNER_TEMP/comment.md" ] || exit 0
          issues="repos/$GITHUB_REPOSITORY/issues"
          # shellcheck disable=SC2016
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("### argosync: `\(env.SET)`"))) | .id'
          earlier=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field body=@"$RUNNER_TEMP/comment.md"
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@"$RUNNER_TEMP/comment.md"
          fi

  wait:
    if: github.event_name == 'push'
    runs-on: self-hosted
    steps:
      - name: Wait for the rollout
        env:
          VIEWER: ${{ secrets.ARGOSYNC_VIEWER_KUBECONFIG }}
        run: |
          export KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          (umask 077 && printf '%s' "$VIEWER" >"$KUBECONFIG")
          code=0
          argosync wait "$SET" --revision "$GITHUB_SHA" --follows "$GITHUB_REF_NAME,HEAD" --timeout 45m || code=$?
          if [ "$code" = 4 ]; then
            echo "::notice::The rollout waits for a person."
            exit 0
          fi
          exit "$code"
