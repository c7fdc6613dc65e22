# An image of the static programs and nothing else:
#
#   make build && docker build -t tcdispatch .
#
# It has no shell, so it runs the bundled translators and Go plugins, but not scripts.
# For those, copy /bin/tcdispatch from it into an image that has your converter.
# Nor has it any certificate authority: for a Teamcenter on HTTPS, set Service.Tc.CAFile. Its times are in UTC.

FROM scratch AS folders
WORKDIR /folders/tmp
WORKDIR /folders/mail
WORKDIR /folders/data/Scheduler/conf

FROM scratch
COPY --from=folders --chown=65532:65532 /folders/ /
COPY bin/tcdispatch bin/tcmock /bin/
ENV PATH=/bin TCDISPATCH_ROOT=/data
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/bin/tcdispatch"]
CMD ["run"]
