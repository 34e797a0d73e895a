# Grade safely on macOS or Windows: see docs/how-to/grade-on-macos-or-windows.md.
FROM python:3.15-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-liberation libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

# Student code runs as an unprivileged user, who can read neither /private nor the instructor package.
RUN mkdir -m 700 /private
COPY pyproject.toml README.md LICENSE /private/package/
COPY kmeans_lab /private/package/kmeans_lab
COPY assignments /private/package/assignments
COPY media /private/package/media
RUN pip install --no-cache-dir /private/package \
    && chmod 700 /usr/local/lib/python3.15/site-packages/kmeans_lab/instructor

WORKDIR /private/work
ENTRYPOINT ["kmeans-lab"]
