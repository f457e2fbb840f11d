# Deployments for a process worker. `binloom serve` starts a local server and worker, and deploys these.
# Every run works in the folder it was deployed from, reads binloom.yaml there, and is as of its scheduled date.
name: binloom

# With `name: cards` in the settings, the deployments are cards-monthly-monitor and so on, with the tag and queue cards.
build:
  - binloom.flows.runtime.product.describe: {id: product, config: binloom.yaml}

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  pool: &pool
    name: binloom
    work_queue_name: "{{ product.queue }}"
    job_variables: {working_dir: "{{ product.folder }}"}

deployments:
  - name: "{{ product.prefix }}monthly-monitor"
    tags: ["{{ product.tag }}"]
    description: Measure the months that have ended against the champion's bins.
    entrypoint: binloom.flows.monitor.monitor
    parameters: {config: binloom.yaml}
    schedules:
      - {cron: "0 5 2 * *", timezone: UTC}
    work_pool: *pool

  - name: "{{ product.prefix }}monthly-rebin"
    tags: ["{{ product.tag }}"]
    description: Rebin on the months that have ended, and publish a challenger.
    entrypoint: binloom.flows.rebin.rebin
    parameters: {config: binloom.yaml}
    schedules:
      - {cron: "0 6 2 * *", timezone: UTC}
    work_pool: *pool

  - name: "{{ product.prefix }}score"
    tags: ["{{ product.tag }}"]
    description: Score a file with the champion, on demand.
    entrypoint: binloom.flows.score.score
    parameters: {config: binloom.yaml}
    work_pool: *pool
