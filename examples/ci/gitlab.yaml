# For the repository that Argo CD deploys from: include it in .gitlab-ci.yml.
# The jobs need argosync and curl, and these CI/CD variables:
#   ARGOCD_SERVER, ARGOCD_AUTH_TOKEN  an account that may get Applications
#   COMMENT_TOKEN                     a project access token with the scope api
#   KUBECONFIG                        a file, for an account with the roles argosync-viewer
# For a private repository, give both commands --git-credentials. They need it to judge a commit by its files,
# and to tell that Argo CD has passed over one.
variables:
  SET: web

comment:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_STRATEGY: none
  script:
    # In a merged results pipeline, the commit is the result of the merge.
    - |
      code=0
      argosync diff "$SET" --revision "$CI_COMMIT_SHA" --source "$CI_PROJECT_PATH" --follows "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME,HEAD" -o markdown >comment.md || code=$?
      if [ -s comment.md ]; then
        curl --fail --silent --show-error --output /dev/null --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@comment.md \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
      exit "$code"

wait:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - argosync wait "$SET" --revision "$CI_COMMIT_SHA" --follows "$CI_COMMIT_BRANCH,HEAD" --timeout 45m
  # A rollout that needs a person shows as a warning.
  allow_failure:
    exit_codes: [4]
