# kubectl create secret generic sdgq --from-literal=redis-url=redis://:PASSWORD@HOST:6379
# Push the image from workers/Dockerfile to your registry, name it below, and apply this file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sdgq-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: sdgq-worker}
  template:
    metadata:
      labels: {app: sdgq-worker}
    spec:
      # SIGTERM drains. Jobs that outlast this go to another worker.
      terminationGracePeriodSeconds: 300
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: worker
          image: sdgq:cpu
          args: [worker, --model, "Qwen/Qwen3-4B-GGUF:Q4_K_M"]
          env:
            - name: SDGQ_REDIS_URL
              valueFrom:
                secretKeyRef: {name: sdgq, key: redis-url}
          # The worker takes its threads and its concurrency from these. For a GPU, add nvidia.com/gpu: 1.
          resources:
            limits: {cpu: "4", memory: 8Gi}
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: models, mountPath: /home/sdgq/.cache}
      volumes:
        - {name: models, emptyDir: {}}
