# Add this job to gitlab.yml. Who can see the site is set under "Visibility, project features, permissions".
pages:
  stage: deploy
  image: python:3.13
  # It runs after a failed gate too, and gets the night's report from that job.
  rules: [{if: '$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $CI_PIPELINE_SOURCE =~ /^(schedule|web)$/', when: always}]
  dependencies: [nightly]
  # The cache keeps earlier nights' reports. If it is lost, those nights keep their figures and lose their links.
  cache: {key: site, paths: [public]}
  script:
    - pip install -r requirements.txt
    - sh history.sh fetch
    - reportgen site nightly.yaml -o public
  artifacts: {paths: [public]}
