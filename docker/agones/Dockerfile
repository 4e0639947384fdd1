# docker build -t tumble-agones docker/agones
FROM tumble
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends python3 && rm -rf /var/lib/apt/lists/*
COPY adapter.py /usr/local/lib/adapter.py
USER 10001:10001
ENTRYPOINT ["python3", "/usr/local/lib/adapter.py"]
CMD ["tumble", "serve"]
