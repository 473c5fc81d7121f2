# The GitHub App's manifest. docs/self-hosting.md says how to register it.
name: querydoc
description: Reviews the SQL in a pull request by running it on a disposable clone of the database.
url: https://github.com/OWNER/querydoc
public: false

default_permissions:
  checks: write # the check run
  pull_requests: write # the review, replies and reactions
  contents: read # the files at the merge base and the head
  issues: read # GitHub sends conversation comments only with this
  merge_queues: read # merge_group events
  metadata: read # a commenter's permission

default_events:
  - pull_request
  - pull_request_review_comment
  - issue_comment
  - check_run
  - check_suite
  - merge_group
