CREATE TABLE `audit` (
	`n` integer PRIMARY KEY NOT NULL,
	`at` integer NOT NULL,
	`person` text NOT NULL,
	`action` text NOT NULL,
	`subject` text,
	`detail` text NOT NULL,
	`request_key` text,
	`request_hash` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `audit_once` ON `audit` (`request_key`) WHERE request_key is not null;--> statement-breakpoint
CREATE TABLE `consents` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`study_id` text NOT NULL,
	`type` text NOT NULL,
	`person` text NOT NULL,
	`plan_hash` text NOT NULL,
	`phrase` text,
	`branch` text,
	`runs` integer,
	`used` integer DEFAULT 0 NOT NULL,
	`expires_at` integer NOT NULL,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `consents_id_unique` ON `consents` (`id`);--> statement-breakpoint
CREATE INDEX `consents_by_study` ON `consents` (`study_id`);--> statement-breakpoint
CREATE INDEX `consents_standing` ON `consents` (`plan_hash`) WHERE branch is not null;--> statement-breakpoint
CREATE TABLE `deliveries` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`webhook_id` text NOT NULL,
	`topic` text NOT NULL,
	`data` text NOT NULL,
	`attempts` integer DEFAULT 0 NOT NULL,
	`next_at` integer,
	`delivered_at` integer,
	`last_error` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `deliveries_id_unique` ON `deliveries` (`id`);--> statement-breakpoint
CREATE INDEX `deliveries_due` ON `deliveries` (`next_at`) WHERE next_at is not null;--> statement-breakpoint
CREATE INDEX `deliveries_by_webhook` ON `deliveries` (`webhook_id`);--> statement-breakpoint
CREATE TABLE `events` (
	`run_id` text NOT NULL,
	`seq` integer NOT NULL,
	`body` text NOT NULL,
	PRIMARY KEY(`run_id`, `seq`)
);
--> statement-breakpoint
CREATE TABLE `halt` (
	`n` integer PRIMARY KEY NOT NULL,
	`person` text NOT NULL,
	`reason` text,
	`at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `late_events` (
	`run_id` text NOT NULL,
	`attempt` integer NOT NULL,
	`seq` integer NOT NULL,
	`body` text NOT NULL,
	PRIMARY KEY(`run_id`, `attempt`, `seq`)
);
--> statement-breakpoint
CREATE TABLE `reports` (
	`run_id` text PRIMARY KEY NOT NULL,
	`figures` text NOT NULL,
	`body` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `runners` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`name` text NOT NULL,
	`version` text NOT NULL,
	`labels` text NOT NULL,
	`kinds` text NOT NULL,
	`seen_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runners_id_unique` ON `runners` (`id`);--> statement-breakpoint
CREATE TABLE `runs` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`study_id` text NOT NULL,
	`consent_id` text NOT NULL,
	`kind` text NOT NULL,
	`name` text NOT NULL,
	`source` text NOT NULL,
	`lock` text NOT NULL,
	`runs_on` text NOT NULL,
	`seed` integer NOT NULL,
	`requested_by` text NOT NULL,
	`local` integer DEFAULT false NOT NULL,
	`status` text DEFAULT 'queued' NOT NULL,
	`holds_lock` integer DEFAULT false NOT NULL,
	`attempt` integer DEFAULT 0 NOT NULL,
	`claim_id` text,
	`holder` text,
	`runner_id` text,
	`runner` text,
	`lease_until` integer,
	`stop` text,
	`acknowledged` integer DEFAULT 0 NOT NULL,
	`head` text NOT NULL,
	`started_at` integer,
	`finished_at` integer,
	`outcome` text,
	`verdict` text,
	`exit_code` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `runs_id_unique` ON `runs` (`id`);--> statement-breakpoint
CREATE INDEX `runs_by_study` ON `runs` (`study_id`);--> statement-breakpoint
CREATE INDEX `runs_by_name` ON `runs` (`name`);--> statement-breakpoint
CREATE INDEX `runs_open` ON `runs` (`n`) WHERE finished_at is null;--> statement-breakpoint
CREATE INDEX `runs_lost` ON `runs` (`n`) WHERE status = 'lost';--> statement-breakpoint
CREATE INDEX `runs_by_lease` ON `runs` (`lease_until`) WHERE lease_until is not null;--> statement-breakpoint
CREATE UNIQUE INDEX `runs_by_claim` ON `runs` (`claim_id`) WHERE claim_id is not null;--> statement-breakpoint
CREATE UNIQUE INDEX `runs_one_per_lock` ON `runs` (`lock`) WHERE holds_lock = 1;--> statement-breakpoint
CREATE TABLE `schedules` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`study_id` text NOT NULL,
	`cron` text NOT NULL,
	`timezone` text NOT NULL,
	`person` text NOT NULL,
	`next_at` integer,
	`last_run_id` text,
	`last_error` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `schedules_id_unique` ON `schedules` (`id`);--> statement-breakpoint
CREATE TABLE `studies` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`kind` text NOT NULL,
	`name` text NOT NULL,
	`author` text NOT NULL,
	`plan_hash` text NOT NULL,
	`standing_hash` text NOT NULL,
	`source` text NOT NULL,
	`path` text,
	`shown` text NOT NULL,
	`plan` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `studies_id_unique` ON `studies` (`id`);--> statement-breakpoint
CREATE INDEX `studies_by_name` ON `studies` (`name`);--> statement-breakpoint
CREATE TABLE `tokens` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`hash` text NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`expires_at` integer,
	`revoked_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_id_unique` ON `tokens` (`id`);--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `webhooks` (
	`n` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`created_at` integer NOT NULL,
	`url` text NOT NULL,
	`secret` text NOT NULL,
	`format` text NOT NULL,
	`topics` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `webhooks_id_unique` ON `webhooks` (`id`);