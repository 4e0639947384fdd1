# From the checkout's root: docker build -f docker/Dockerfile -t tumble .
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /tumble
COPY cmake/packages.sh cmake/packages.txt cmake/
RUN bash -c 'source cmake/packages.sh && install_packages build node deb'
COPY . .
RUN cmake -S . -B build -G Ninja -DBUILD_TESTING=OFF \
    && cmake --build build --target tumble_installed \
    && cpack --config build/CPackConfig.cmake -B /package

FROM $BASE
RUN --mount=type=bind,from=build,source=/package,target=/package \
    apt-get update \
    && apt-get install --yes --no-install-recommends /package/*.deb \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && install -d -o 10001 -g 10001 /data
COPY --chmod=755 docker/healthcheck.sh /usr/local/bin/tumble-healthcheck

ENV TUMBLE_HOST=0.0.0.0 TUMBLE_DATA=/data
USER 10001:10001
VOLUME /data
EXPOSE 7400 7401/tcp 7401/udp
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["tumble-healthcheck"]
ENTRYPOINT ["tumble"]
CMD ["serve"]
